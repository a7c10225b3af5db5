"""The microphone, on a stand-in for sounddevice, and through real PortAudio and PulseAudio."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import virtual_card

from kcat.core.errors import KcatError
from kcat.io import live
from kcat.io.live import health, microphones


class Card:
    """Delivers (time, overflow) buffers of 0.1 s as it starts. Sees new devices on a restart."""

    class PortAudioError(Exception):
        pass

    def __init__(self):
        self.buffers, self.active, self.opened = [], False, []
        self.plug(("USB (hw:1,0)", 32, 8000))
        self._initialize()

    def plug(self, *devices):
        keys = "index", "hostapi", "name", "max_input_channels", "default_samplerate"
        self.plugged = [dict(zip(keys, (n, 0, *d), strict=True)) for n, d in enumerate(devices)]

    def _terminate(self):
        assert not self.active

    def _initialize(self):
        self.devices = self.plugged

    def query_devices(self, device=None, kind=None):
        if kind and (not self.devices or device not in (None, 0)):
            raise ValueError(f"No input device matching {device!r}")
        return self.devices[0] if kind else self.devices

    def InputStream(self, *, device, samplerate, channels, callback, **options):
        if samplerate != self.devices[device]["default_samplerate"]:
            raise self.PortAudioError("Invalid sample rate")
        self.shape, self.callback = (samplerate // 10, channels), callback
        self.opened.append(self.devices[device]["name"])
        return self

    def start(self):
        self.active = True
        for buffer in self.buffers:
            self.deliver(*buffer)

    def deliver(self, time, overflow):
        buffer = np.full(self.shape, 0.5, np.float32)
        flags = SimpleNamespace(input_overflow=overflow)
        self.callback(buffer, len(buffer), SimpleNamespace(inputBufferAdcTime=time), flags)
        buffer[:] = 0  # PortAudio reuses it

    def close(self):
        self.active = False


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", card := Card())
    monkeypatch.setattr(microphones, "HEARTBEAT", 0.005)
    monkeypatch.setattr(microphones, "_RETRY", 0.01)
    return card


def everything(source):
    return np.concatenate(list(source.blocks()))


@pytest.mark.parametrize("resumed, lost", [(5.5, 2400), (30_000, 0)], ids=["overflow", "suspend"])
def test_an_overflow_is_reported_and_keeps_the_time(card, warnings, resumed, lost):
    card.buffers = [(5.0, False), (5.1, False), (resumed, True)]
    source = live.microphone("0")
    threading.Timer(0.02, source.stop).start()
    np.testing.assert_array_equal(everything(source), np.repeat([0.5, 0, 0.5], [1600, lost, 800]))
    assert ["0.30 s were lost" in text for text in warnings] == [True] * bool(lost)
    assert not card.active


def test_a_backlog_is_bounded_and_its_loss_reported(card, warnings):
    card.buffers = [(1 + step / 10, False) for step in range(400)]
    source, length = live.microphone(), 0
    for block in source.blocks():
        length += len(block)
        if length == 301 * 800 and len(block):
            card.deliver(41, False)
            source.stop()
    assert length == 401 * 800 and "9.90 s were lost" in warnings[0]


@pytest.mark.parametrize("channel", [None, 1])
def test_it_is_found_again_by_name_with_another_format(card, warnings, channel):
    twin = ("USB (hw:2,0)", 2, 8000)
    card.plug(("USB (hw:1,0)", 2, 8000), twin)
    card._initialize()
    card.buffers = [(5.0, False)]
    source = live.microphone(channel=channel)
    blocks = source.blocks()
    assert len(next(blocks)) == 800
    card.active = False
    card.plug(twin)
    assert not any(len(next(blocks)) for _ in range(50))
    assert source.health == "unplugged" and len(warnings) == 1
    card.buffers *= 5
    card.plug(twin, ("USB (hw:3,0)", 1, 48_000))
    first = next(filter(len, blocks))
    assert source.health == "ok" and card.opened == ["USB (hw:1,0)", "USB (hw:3,0)"]
    source.stop()
    np.testing.assert_allclose(np.concatenate([first, *blocks]), np.full(4000, 0.5), atol=1e-5)
    assert source.time_at(0.6) - source.time_at(0) > timedelta(seconds=0.2)
    assert len(warnings) == (2 if channel else 1)


def test_a_device_that_falls_quiet_is_opened_again(card, monkeypatch, warnings):
    monkeypatch.setattr(health, "STALL", 0.02)
    source = live.microphone()
    for _ in source.blocks():
        if len(card.opened) == 3:
            source.stop()
    assert source.health == "stalled" and len(warnings) == 1


def test_faults_at_the_start_are_named(card):
    with pytest.raises(KcatError, match="matching 'jack'; the inputs are USB"):
        live.microphone("jack")
    with pytest.raises(KcatError, match="cannot record at 11025 Hz"):
        everything(live.microphone(rate=11_025))
    card.devices = []
    with pytest.raises(KcatError, match="no sound input"):
        live.microphone()


def test_missing_portaudio_is_named(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(KcatError, match="PortAudio is missing"):
        live.microphone()


WATCH = """
import signal, time
from kcat.io import live

signal.alarm(60)
live.microphones._RETRY = 0.1
source, seconds, health = live.microphone(), 0, None
for block in source.blocks():
    seconds += len(block) / source.rate
    if seconds and source.health != health:
        health = source.health
        print(health, time.time() - source.time_at(seconds).timestamp(), flush=True)
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_real_portaudio_outlives_its_sound_server(tmp_path_factory):
    virtual_card.require("pulseaudio")
    virtual_card.require_portaudio()
    folder = tmp_path_factory.mktemp("pulse")  # a socket needs a short path
    socket = folder / "socket"
    environment = virtual_card.configured(folder, "pcm.!default { type pulse }") | {
        **dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(folder)),
        "PULSE_SERVER": f"unix:{socket}",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }
    server = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
    server += ["-L", "module-null-sink norewinds=1"]
    server += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
    with running(server, env=environment) as first:
        while not socket.exists():
            assert first.poll() is None
            time.sleep(0.01)
        with running(
            [sys.executable, "-c", WATCH], env=environment, stdout=subprocess.PIPE
        ) as watch:
            assert watch.stdout.readline().startswith("ok")
            first.kill()
            assert watch.stdout.readline().startswith("unplugged")
            with running(server, env=environment):
                state, age = watch.stdout.readline().split()
    assert state == "ok" and abs(float(age)) < 0.3
