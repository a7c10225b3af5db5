"""Audio on standard input."""

import io
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import virtual_card

from kcat.core.errors import KcatError
from kcat.io import live, wav
from kcat.io.audio import read_audio
from kcat.io.live import health, pace, reader
from kcat.io.live import pipe as pipe_module

SAMPLES = np.random.default_rng(0).integers(-9000, 9000, 4000, dtype="<i2")
SOUND = SAMPLES / 32768


def encoded(samples=SOUND, kind="WAV", subtype="PCM_16", endian=None):
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, format=kind, subtype=subtype, endian=endian)
    return file.getvalue()


def header(size):
    return encoded()[:40] + struct.pack("<I", size)


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 7))


@pytest.fixture
def hear(monkeypatch):
    monkeypatch.setattr(pipe_module, "HEARTBEAT", 0.01)

    def hear(file, rate=None, channel=None, **raw):
        file = Trickle(file) if isinstance(file, bytes) else file
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=file))
        return live.standard_input(rate, channel, **raw)

    return hear


@pytest.fixture
def pipe():
    ends = os.pipe()
    with os.fdopen(ends[0], "rb") as reader, os.fdopen(ends[1], "wb", 0) as writer:
        yield reader, writer


def read_ahead(source):
    assert source._reader.wait(reader.CAPACITY, 30)
    return source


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
        "ffmpeg -v error -f s16le -ar 8000 -i - -f au -",
        "sox -V1 -t raw -r 8000 -e signed -b 16 -c 1 - -t au -L -",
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


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_au_and_raw_equal_libsndfile(hear, subtype, endian, warnings):
    data = encoded(SOUND[:400].reshape(-1, 2), "AU", subtype, endian)
    expected = soundfile.read(io.BytesIO(data), dtype="float32")[0][:, 1]
    np.testing.assert_array_equal(everything(hear(data, channel=1)), expected)
    name = {"FLOAT": "f32", "DOUBLE": "f64"}.get(subtype, "s" + subtype[4:])
    name = "s8" if subtype == "PCM_S8" else f"{name}{endian[0]}e"
    source = hear(data[24:], 8000, 1, channels=2, encoding=name)
    np.testing.assert_array_equal(everything(source), expected)
    assert not warnings


@pytest.mark.parametrize(
    "kind, encoding",
    [
        *(("wav", name) for name in ("S16_LE", "S24_LE", "S24_3LE", "FLOAT_LE")),
        *(("raw", name) for name in ("U8", "S24_LE", "S24_BE", "S24_3LE", "S32_LE")),
        *(("au", name) for name in ("U8", "S16_BE")),
    ],
)
def test_arecord(hear, tmp_path, kind, encoding, warnings):
    virtual_card.require("arecord")
    command = ["arecord", "-q", "-t", kind, "-f", encoding, "-r", "8000"]
    environment = virtual_card.for_arecord(SOUND, tmp_path)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as program:
        data = program.stdout.read(40_000)
    source = hear(io.BytesIO(data), 8000, encoding=encoding if kind == "raw" else None)
    step = 1 / 128 if encoding == "U8" else 0
    np.testing.assert_allclose(everything(source)[: len(SOUND)], SOUND, atol=step)
    assert not warnings


@pytest.mark.parametrize("shift, mask", [(8, -1), (8, 0xFFFFFF), (16, -1)])
def test_24_bits_at_either_end_of_32(hear, tmp_path, shift, mask):
    words = SAMPLES.astype("<i4") << shift & mask
    data = header(words.nbytes)
    data = data[:32] + struct.pack("<HH", 4, 24) + data[36:] + words.tobytes()
    np.testing.assert_array_equal(everything(hear(io.BytesIO(data))), SOUND)
    (tmp_path / "a.wav").write_bytes(data)
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", rate=8000), SOUND)


def test_a_wav_that_ends_at_its_recorders_limit_is_an_error(hear, monkeypatch):
    monkeypatch.setattr(wav, "_PLACEHOLDERS", [4000])
    blocks = []
    with pytest.raises(KcatError, match=r"recorder stopped.*arecord -t au -f cdr"):
        blocks.extend(hear(header(4000) + SAMPLES[:2000].tobytes()).blocks())
    np.testing.assert_array_equal(np.concatenate(blocks), SOUND[:2000])
    for length in 1999, 2001:
        assert len(everything(hear(header(4000) + SAMPLES[:length].tobytes()))) == length


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("subtype, huge", [("FLOAT", 1e30), ("DOUBLE", 1e300)])
def test_nan_and_infinity_count_as_silence(hear, warnings, subtype, huge):
    bad, good = SOUND.copy(), SOUND.copy()
    bad[[5, 900, 901, 3000]], good[[5, 900, 901, 3000]] = [np.nan, np.inf, -np.inf, huge], 0
    np.testing.assert_array_equal(everything(hear(encoded(bad, subtype=subtype))), good)
    assert len(warnings) == 1 and "NaN" in warnings[0]


def test_options_for_raw_input_are_checked(hear, warnings):
    everything(hear(encoded(), 16_000, channels=2))
    assert "says 8000 Hz" in warnings[0] and "--raw-channels" in warnings[1]
    with pytest.raises(KcatError, match="did you mean 's16le'"):
        hear(bytes(100), 8000, encoding="s16l")
    with pytest.raises(KcatError, match="number of channels"):
        hear(bytes(100), 8000, channels=10**6)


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
        (encoded(kind="FLAC"), 8000, "not WAV, AU or raw"),
        (encoded(subtype="ULAW"), None, "compressed"),
        (encoded(kind="AU", subtype="ULAW"), None, "compressed"),
        (encoded(kind="AU")[:20], None, "header is truncated"),
        (struct.pack(">4s5I", b".snd", 24, 0, 3, 8000, 0), None, "0 channels"),
        (struct.pack(">4s5I", b".snd", 2**31, 0, 3, 8000, 1), None, "damaged"),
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
    assert len(next(filter(len, blocks))) == 80
    previous = signal.signal(signal.SIGINT, lambda *_: source.stop())
    try:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        assert not any(map(len, blocks))
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_stall_is_reported_once_and_moves_the_clock(hear, pipe, monkeypatch, warnings):
    monkeypatch.setattr(health, "STALL", 0.05)
    pipe[1].write(header(0) + bytes(161))  # and half a sample
    source = hear(pipe[0])
    blocks = source.blocks()
    assert [len(next(blocks)) for _ in range(20)] == [80] + [0] * 19
    assert source.health == "stalled" and len(warnings) == 1
    before = datetime.now().astimezone()
    pipe[1].write(bytes(159))
    assert len(next(filter(len, blocks))) == 80 and source.health == "ok"
    slack = timedelta(seconds=0.002)
    assert before - slack <= source.time_at(0.02) <= datetime.now().astimezone() + slack
    assert source.time_at(0) < before - timedelta(seconds=0.15)


def test_minutes_of_digital_silence_are_reported_once(hear, warnings):
    source = read_ahead(hear(io.BytesIO(bytes(2000 * 400) + SAMPLES.tobytes()), 1000))
    states = [source.health for block in source.blocks() if len(block)]
    assert states == ["ok"] + ["silent"] * 5 + ["ok"]
    assert len(warnings) == 1 and "digital silence" in warnings[0]
    assert source.time_at(400) - source.time_at(0) == timedelta(seconds=400)


def test_reading_ahead_is_bounded_and_a_stop_keeps_it(hear):
    file = io.BytesIO(bytes(8 * reader.CAPACITY))
    source = read_ahead(hear(file, 8000))
    time.sleep(0.02)
    source.stop()
    assert 2 * len(everything(source)) == file.tell() == reader.CAPACITY


def test_a_non_blocking_pipe(hear, pipe):
    os.set_blocking(pipe[0].fileno(), False)
    threading.Timer(0.03, lambda: (pipe[1].write(encoded()), pipe[1].close())).start()
    np.testing.assert_array_equal(everything(hear(pipe[0])), SOUND)


def test_a_fast_source_gives_large_blocks(hear):
    blocks = read_ahead(hear(io.BytesIO(header(0) + bytes(300_000)))).blocks()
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
    monkeypatch.setattr(pace, "monotonic", lambda: now)
    watch = pace.Pace("pipe")
    for audio, work, wait in steps:
        watch.heard(audio)
        now += work
        if wait:
            with watch.waiting():
                now += wait
    assert bool(warnings) == behind and len(warnings) <= 2
