"""An MQTT broker, which is told the whole state again whenever the connection comes back."""

import json
import logging
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from secrets import token_hex
from threading import Event, Lock
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import MQTT_ERR_QUEUE_SIZE, Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from kcat.core.errors import KcatError
from kcat.core.options import option
from kcat.sinks.base import PASSWORD, Notice, Sink
from kcat.sinks.topics import Topics
from kcat.sinks.worker import Trouble

log = logging.getLogger(__name__)

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE, _LONGEST_RETRY = 30, 8
_WAIT = 2.0
"""Seconds to wait for the broker, before the listening begins and after it has ended."""
_BACKLOG = 10_000
"""Events that are kept while the broker is away."""


class Broker(NamedTuple):
    host: str
    port: int
    user: str | None
    tls: bool

    @classmethod
    def at(cls, url: str) -> "Broker":
        """No message repeats the URL, in case a password is in it."""
        with suppress(ValueError):
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            if parts.password is not None:
                raise KcatError(
                    f"{option('mqtt')}: anyone on this computer could read a password in the "
                    f"URL; put it in the variable {PASSWORD}"
                )
            rest = parts.path.strip("/") or parts.query or parts.fragment
            if parts.scheme in _PORTS and parts.hostname and not rest:
                parts.hostname.encode("idna")
                port, user = parts.port or _PORTS[parts.scheme], unquote(parts.username or "")
                return cls(parts.hostname, port, user or None, parts.scheme == "mqtts")
        raise KcatError(f"{option('mqtt')}: write mqtt://HOST, or mqtts://USER@HOST:PORT")


class Mqtt(Sink):
    """Only events are queued while the broker is away: no old state may follow the true one."""

    def __init__(self, broker: Broker, name: str, labels: Iterable[str]) -> None:
        if not name.strip():
            raise KcatError(f"{option('name')} is empty")
        if os.environ.get(PASSWORD) and not broker.user:
            raise KcatError(f"{PASSWORD} is set, but no user: write mqtt://USER@{broker.host}")
        self._where, self._topics = f"MQTT broker {broker.host}:{broker.port}", Topics(name)
        self._states, self._health = dict.fromkeys(labels, "OFF"), "ok"
        self._lock, self._answered = Lock(), Event()
        self._problem: str | None = None
        self._drops = Trouble(self._where)
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"kcat-{token_hex(8)}")
        client.username_pw_set(broker.user, os.environ.get(PASSWORD) or None)
        if broker.tls:
            client.tls_set()
        client.will_set(self._topics.status, "offline", qos=1, retain=True)
        client.max_queued_messages_set(_BACKLOG)
        client.reconnect_delay_set(1, _LONGEST_RETRY)
        client.on_connect, client.on_message = self._connected, self._status_seen
        client.on_connect_fail, client.on_disconnect = self._unreachable, self._disconnected
        client.connect_async(broker.host, broker.port, _KEEPALIVE)
        client.loop_start()
        self._answered.wait(_WAIT)

    def note(self, health: str) -> None:
        with self._lock:
            self._health = health
            self._publish_status()

    def send(self, notice: Notice) -> None:
        state, label, onset, offset, confidence = notice.change
        with self._lock:
            self._states[label] = "ON" if state == "start" else "OFF"
            self._client.publish(self._topics.state(label), self._states[label], retain=True)
        event = {
            "state": state,
            "event_label": label,
            "time": notice.time,
            "onset": round(onset, 3),
            "offset": None if offset is None else round(offset, 3),
            "confidence": round(confidence, 3),
        }
        sent = self._client.publish(self._topics.event, json.dumps(event), qos=1)
        if sent.rc == MQTT_ERR_QUEUE_SIZE:
            self._drops.report(f"{_BACKLOG} events wait for it already, so one is dropped")

    def close(self) -> None:
        self.note("stopped")
        self._client.on_disconnect = None
        # The broker answers in order, so once it has this message it has all.
        last = self._client.publish(self._topics.status, "offline", qos=1, retain=True)
        delivered = False
        with suppress(RuntimeError, ValueError):  # how paho says that it is not connected
            last.wait_for_publish(_WAIT)
            delivered = last.is_published()
        if not delivered:
            log.warning("%s: it is away at the end, so the events for it are lost", self._where)
        self._client.disconnect()
        self._drops.close()

    def _publish_status(self) -> None:
        self._client.publish(self._topics.health, self._health, retain=True)
        status = "online" if self._health == "ok" else "offline"
        self._client.publish(self._topics.status, status, retain=True)

    def _connected(self, client: Client, data: Any, flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            self._report(f"it refuses the connection: {code}")
            return
        if self._problem:
            log.info("%s: connected", self._where)
        with self._lock:
            for label, state in self._states.items():
                client.publish(*self._topics.discovery(label), retain=True)
                client.publish(self._topics.state(label), state, retain=True)
            self._publish_status()
        client.subscribe(self._topics.status)
        self._problem = None
        self._answered.set()

    def _status_seen(self, client: Client, data: Any, message: MQTTMessage) -> None:
        """The will of an earlier run, as before a power cut, may come after this one is online."""
        with self._lock:
            if message.payload == b"offline" and self._health == "ok":
                self._publish_status()

    def _unreachable(self, client: Client, data: Any) -> None:
        self._report(f"cannot connect: {sys.exception()}")  # paho calls this as it handles that

    def _disconnected(self, *details: Any) -> None:
        if not self._problem:
            self._report("the connection was closed")

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s: %s; trying again", self._where, problem)
        self._problem = problem
        self._answered.set()
