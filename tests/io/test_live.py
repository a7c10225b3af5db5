import io
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from kcat.core.errors import KcatError
from kcat.io import live, wav

SAMPLES = np.random.default_rng(0).integers(-9000, 9000, 4000, dtype="<i2")
SOUND = SAMPLES / 32768


def encoded(samples=SOUND, kind="WAV", subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, format=kind, subtype=subtype)
    return file.getvalue()


def header(size):
    return encoded()[:40] + struct.pack("<I", size)


class Trickle(io.BytesIO):
    def read1(self, size):
        return super().read1(min(size, 7))


@pytest.fixture
def hear(monkeypatch):
    def hear(file, rate=None, channel=None):
        file = Trickle(file) if isinstance(file, bytes) else file
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=file))
        return live.standard_input(rate, channel)

    return hear


@pytest.fixture
def pipe():
    ends = os.pipe()
    with os.fdopen(ends[0], "rb") as reader, os.fdopen(ends[1], "wb", 0) as writer:
        yield reader, writer


def everything(source):
    return np.concatenate(list(source.blocks()))


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT"])
def test_wav_equals_libsndfile(hear, subtype):
    data = encoded(SOUND.reshape(-1, 2), "WAVEX", subtype)
    expected = soundfile.read(io.BytesIO(data), dtype="float32")[0][:, 1]
    np.testing.assert_array_equal(everything(hear(data, channel=1)), expected)


@pytest.mark.parametrize("size", [0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_stream_may_outlast_its_placeholder(size):
    parsed = wav.read_header(io.BytesIO(header(size)[12:]).read)
    assert (parsed, parsed.size) == (wav.Header(wav.PCM, 1, 8000, 2), None)


@pytest.mark.parametrize(
    "command",
    [
        "sox -V1 -t raw -r 8000 -e signed -b 16 -c 1 - -t wav -",
        "sox -V1 -t raw -r 8000 -e signed -b 16 -c 1 - -t wav -b 24 -c 3 -",
        "ffmpeg -v error -f s16le -ar 8000 -i - -f wav -",
        "ffmpeg -v error -f s16le -ar 8000 -i - -c:a pcm_f32le -rf64 always -f wav -",
    ],
)
def test_real_programs(hear, command, pipe, warnings):
    if not shutil.which(command.split()[0]):
        pytest.skip("not installed")
    pipe[1].write(SAMPLES.tobytes())
    pipe[1].close()
    with subprocess.Popen(command.split(), stdin=pipe[0], stdout=subprocess.PIPE) as program:
        source = hear(program.stdout)
        np.testing.assert_allclose(everything(source), SOUND, atol=1e-7)
    assert (source.rate, warnings) == (8000, [])


def test_raw_samples(hear):
    source = hear(SAMPLES.tobytes() + b"\1", 16_000)
    assert source.rate == 16_000
    np.testing.assert_array_equal(everything(source), SOUND)


def test_a_true_length_is_honoured_and_a_wrong_one_reported(hear, warnings):
    assert len(everything(hear(encoded() + b"LIST" + b"x" * 400))) == len(SOUND)
    assert not warnings
    everything(hear(encoded()[:999]))
    everything(hear(encoded() * 2))
    assert "holds 11%" in warnings[0] and "joined" in warnings[1]


def test_audio_past_the_stated_length_is_heard(hear, warnings):
    np.testing.assert_array_equal(everything(hear(header(1000) + SAMPLES.tobytes())), SOUND)
    assert len(warnings) == 1 and "goes on past" in warnings[0]


@pytest.mark.parametrize(
    "data, rate, cause",
    [
        (b"", 8000, "empty"),
        (header(0), None, "no audio"),
        (header(0)[:30], None, "header is truncated"),
        (SAMPLES.tobytes(), None, "give --rate"),
        (SAMPLES.tobytes(), 10**7, "limit"),
        (encoded(kind="FLAC"), 8000, "neither WAV nor raw"),
        (encoded(subtype="ULAW"), None, "compressed"),
        (encoded(SOUND * np.nan, subtype="FLOAT"), None, "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(hear, data, rate, cause):
    with pytest.raises(KcatError, match=f"standard input: .*{cause}"):
        everything(hear(data, rate))


def test_a_terminal_is_refused(hear):
    with pytest.raises(KcatError, match="terminal"):
        hear(SimpleNamespace(isatty=lambda: True))


def test_blocks_come_at_once_and_a_signal_ends_an_idle_pipe(hear, pipe):
    pipe[1].write(header(0) + bytes(161))
    source = hear(pipe[0])
    blocks = source.blocks()
    assert len(next(blocks)) == 80
    previous = signal.signal(signal.SIGINT, lambda *_: source.stop())
    try:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        assert list(blocks) == []
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_fast_source_gives_large_blocks(hear):
    blocks = hear(io.BytesIO(header(0) + bytes(300_000))).blocks()
    assert [len(block) for block in blocks] == [65_536, 65_536, 18_928]


@pytest.mark.parametrize(
    "steps, behind",
    [
        pytest.param([(0.1, 0.01, 0.09)] * 99, False, id="live"),
        pytest.param([(0.1, 0.01, 5)] * 9, False, id="source pauses"),
        pytest.param([(1.5, 4, 0)] + [(1.5, 0.01, 0)] * 99, False, id="file, after a stall"),
        pytest.param([(0.5, 0.6, 0)] * 30, True, id="slow decoder"),
        pytest.param([(0.1, 4, 0), (0.7, 0.01, 0.1)], True, id="live, overrun in a stall"),
    ],
)
def test_falling_behind(monkeypatch, warnings, steps, behind):
    now = 0
    monkeypatch.setattr(live, "monotonic", lambda: now)
    pace = live.Pace("pipe")
    for audio, work, wait in steps:
        pace.heard(audio)
        now += work
        if wait:
            with pace.waiting():
                now += wait
    assert bool(warnings) == behind and len(warnings) <= 2


class Card:
    """Stands in for sounddevice. Delivers (time, overflow) buffers of 0.1 s as it starts."""

    class PortAudioError(Exception):
        pass

    def __init__(self):
        self.devices = [{"name": "USB", "max_input_channels": 32, "default_samplerate": 8000.0}]
        self.buffers, self.active, self.closed = [], True, False

    def query_devices(self, device=None, kind=None):
        if kind and (not self.devices or device not in (None, 0)):
            raise ValueError(f"No input device matching {device!r}")
        return self.devices[0] if kind else self.devices

    def InputStream(self, *, samplerate, channels, callback, **options):
        if samplerate != 8000:
            raise self.PortAudioError("Invalid sample rate")
        self.channels, self.callback = channels, callback
        for buffer in self.buffers:
            self.deliver(*buffer)
        return self

    def deliver(self, time, overflow):
        buffer = np.full((800, self.channels), 0.5, np.float32)
        flags = SimpleNamespace(input_overflow=overflow)
        self.callback(buffer, 800, SimpleNamespace(inputBufferAdcTime=time), flags)
        buffer[:] = 0  # PortAudio reuses it

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closed = True


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", card := Card())
    return card


def test_an_overflow_is_reported_and_keeps_the_time(card, warnings):
    card.buffers = [(5.0, False), (5.1, False), (5.5, True)]
    source = live.microphone("0")
    threading.Timer(0.05, source.stop).start()
    np.testing.assert_array_equal(everything(source), np.repeat([0.5, 0, 0.5], [1600, 2400, 800]))
    assert "0.30 s were lost" in warnings[0] and card.closed


def test_a_backlog_is_bounded_and_its_loss_reported(card, warnings):
    card.buffers = [(1 + step / 10, False) for step in range(400)]
    source, length = live.microphone(), 0
    for block in source.blocks():
        length += len(block)
        if length == 301 * 800:
            card.deliver(41, False)
            source.stop()
    assert length == 401 * 800 and "9.90 s were lost" in warnings[0]


def test_microphone_faults_are_named(card):
    with pytest.raises(KcatError, match="matching 'jack'; the inputs are USB"):
        live.microphone("jack")
    with pytest.raises(KcatError, match="cannot record at 11025 Hz"):
        everything(live.microphone(rate=11_025))
    card.active = False
    with pytest.raises(KcatError, match="unplugged"):
        everything(live.microphone())
    card.devices = []
    with pytest.raises(KcatError, match="no sound input"):
        live.microphone()


def test_missing_portaudio_is_named(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(KcatError, match="PortAudio is missing"):
        live.microphone()
