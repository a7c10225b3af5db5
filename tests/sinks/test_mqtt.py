"""Against a real broker."""

import json
import re
import shutil
import subprocess
from contextlib import closing

import pytest
from broker import MOSQUITTO, Mosquitto, wait_for

from kcat.core.errors import KcatError
from kcat.sinks.base import PASSWORD
from kcat.sinks.mqtt import Broker, Mqtt

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="no mosquitto")

AWKWARD = ["tap", "door bell", "door_bell", "a/b", "a%2Fb", "+", "#", "$SYS", "~", "status", "鐘\t"]
# From Home Assistant's pages "MQTT", under Discovery, and "MQTT binary sensor".
DISCOVERY_TOPIC = r"homeassistant/binary_sensor/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config"
SENSOR_KEYS = {"name", "unique_id", "device_class", "state_topic", "availability_topic"}
DEVICE_KEYS = {"identifiers", "name", "model", "manufacturer", "sw_version", "configuration_url"}


def test_each_class_is_a_sensor_of_its_own_whatever_its_name(tmp_path, notice):
    seen = {}
    with (
        Mosquitto(tmp_path) as broker,
        closing(Mqtt(Broker.at(broker.url), "hall/1", AWKWARD)) as sink,
    ):
        sink.send(notice("a/b", 1))
        with broker.subscribed(seen.__setitem__):  # late, as Home Assistant is after a restart
            wait_for(lambda: len(seen) >= 2 * len(AWKWARD) + 2 and "ON" in seen.values())
    configs = {t: json.loads(text) for t, text in seen.items() if t.startswith("homeassistant/")}
    assert sorted(config["name"] for config in configs.values()) == sorted(AWKWARD)
    for key in "unique_id", "state_topic":
        assert len({config[key] for config in configs.values()}) == len(AWKWARD)
    for topic, config in configs.items():
        assert re.fullmatch(DISCOVERY_TOPIC, topic)
        assert set(config) - {"device", "origin"} == SENSOR_KEYS
        assert config["device"]["identifiers"] and set(config["device"]) <= DEVICE_KEYS
        assert config["origin"]["name"] == "kcat" and config["device_class"] == "sound"
        assert config["state_topic"].count("/") == 2 and "~" not in config["state_topic"]
        assert seen[config["state_topic"]] == ("ON" if config["name"] == "a/b" else "OFF")
        assert seen[config["availability_topic"]] == "online"


def test_after_a_restart_the_state_is_true_and_no_event_is_lost(tmp_path, notice, caplog):
    broker, seen = Mosquitto(tmp_path), []
    with broker:
        sink = Mqtt(Broker.at(broker.url), "hall", ["bell", "tap"])
        with broker.subscribed(lambda *message: seen.append(message)):
            sink.send(notice("bell", 1))
            wait_for(lambda: any(topic == "kcat/hall/event" for topic, _ in seen))
    wait_for(lambda: "trying again" in caplog.text)
    seen.clear()
    sink.send(notice("bell", 1, 2))
    sink.send(notice("tap", 3))
    with broker, broker.subscribed(lambda *message: seen.append(message)):
        wait_for(lambda: any('"tap"' in text for topic, text in seen if topic.endswith("event")))
        state = dict(seen)
        assert (state["kcat/hall/bell"], state["kcat/hall/tap"]) == ("OFF", "ON")
        assert state["kcat/hall/status"] == "online"
        assert "homeassistant/binary_sensor/kcat_hall/tap/config" in state
        events = [json.loads(text) for topic, text in seen if topic == "kcat/hall/event"]
        assert events[-2] == {
            "state": "end",
            "event_label": "bell",
            "time": "2027-01-06T12:00:01.000+01:00",
            "onset": 1,
            "offset": 2,
            "confidence": 0.9,
        }
        sink.close()
        wait_for(lambda: dict(seen)["kcat/hall/status"] == "offline")


def test_the_status_follows_the_input_and_outlasts_an_old_will(tmp_path):
    seen = []

    def statuses():
        return [text for topic, text in seen if topic == "kcat/hall/status"]

    with (
        Mosquitto(tmp_path) as broker,
        broker.subscribed(lambda *message: seen.append(message)) as client,
        closing(Mqtt(Broker.at(broker.url), "hall", ["tap"])) as sink,
    ):
        wait_for(statuses)
        client.publish("kcat/hall/status", "offline", retain=True)
        wait_for(lambda: statuses() == ["online", "offline", "online"])
        sink.note("unplugged")
        wait_for(lambda: statuses()[3:] == ["offline"])
        assert dict(seen)["kcat/hall/status/input"] == "unplugged"


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl")
def test_tls_and_a_password_that_is_never_shown(tmp_path, monkeypatch, caplog):
    key, certificate, passwords = (tmp_path / name for name in ("key", "certificate", "passwords"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "me", "s3cret"], check=True)
    settings = f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"

    def complaint(password):
        monkeypatch.setenv(PASSWORD, password)
        caplog.clear()
        Mqtt(Broker.at(f"mqtts://me@127.0.0.1:{broker.port}"), "hall", ["tap"]).close()
        assert password not in caplog.text
        return caplog.text

    with Mosquitto(tmp_path, *settings) as broker:
        assert "certificate verify failed" in complaint("s3cret")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "Not authorized" in complaint("wr0ng")
        assert not complaint("s3cret")


@pytest.mark.parametrize(
    "url", ["mqtt://me:s3cret@host", "mqtt://me:s3cret/x@host", "http://s3cret", "mqtt://", "h:x"]
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(KcatError) as error:
        Broker.at(url)
    assert "s3cret" not in str(error.value)
