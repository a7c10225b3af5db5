"""A real mosquitto on loopback, and a subscriber that notes what it is sent."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from threading import Event

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)


class Mosquitto:
    def __init__(self, folder, *settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        self._config = folder / "mosquitto.conf"
        self._config.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"])]))
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def __enter__(self):
        command = [MOSQUITTO, "-c", self._config]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(self._answers)
        return self

    def __exit__(self, *details):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def subscribed(self, note):
        """Calls `note` with the topic and the text of every message."""
        client, ready = Client(CallbackAPIVersion.VERSION2), Event()
        client.on_message = lambda _, __, message: note(message.topic, message.payload.decode())
        client.on_subscribe = lambda *details: ready.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert ready.wait(30)
        try:
            yield client
        finally:
            client.disconnect()
