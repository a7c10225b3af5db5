"""`record`, from a pipe, by keys, and with `listen` through real PortAudio."""

import io
import os
import pty
import signal
import subprocess
import sys
import termios
import threading
import time
from contextlib import contextmanager, suppress
from subprocess import PIPE

import numpy as np
import pytest
import soundfile
import toy
import virtual_card

from kcat.cli.recording import modes
from kcat.io.audio import read_audio
from kcat.io.recorder import Recorder
from kcat.io.takes import Take

RATE = toy.RATE
SOUND = np.random.default_rng(0).integers(-9000, 9000, 4 * RATE) / 32768


def as_wav(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="WAV")
    return file.getvalue()


def takes_in(folder):
    return [soundfile.read(path)[0] for path in sorted(folder.iterdir())]


@contextmanager
def running(*arguments, **options):
    command = [sys.executable, "-m", "kcat", *map(str, arguments)]
    with subprocess.Popen(command, **options) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def test_piped_takes_train_as_they_are(kcat, tmp_path, toy_tests):
    for label in toy.CLASSES:
        clips = np.concatenate([toy.clip(label, seed) for seed in range(3)])
        folder = tmp_path / "my sounds" / label
        result = kcat("record", folder, "-", "--takes", 3, "--seconds", 0.8, input=as_wav(clips))
        assert result.stdout.splitlines() == [f"{folder}/take-00{n}.wav" for n in (1, 2, 3)]
    assert "hum has 3 takes, 3 new.\nRecord 2 more" in result.stderr
    assert result.stderr.endswith(f"kcat train '{folder.parent}' model.h5\n")
    kcat("train", folder.parent, tmp_path / "m.h5", "--system", "gmm-base", *toy.SMALL)
    found = toy.labels(kcat("decode", tmp_path / "m.h5", toy_tests).stdout)
    assert found == [label for label in toy.CLASSES for _ in range(2)]


def test_the_timer_cuts_exactly_and_reports_a_short_input(kcat, tmp_path):
    options = "--takes", 4, "--seconds", 1, "--pause", 0.5
    result = kcat("record", tmp_path, "-", *options, input=as_wav(SOUND), fails=True)
    assert "only 3 of 4 takes" in result.stderr and len(result.stdout.splitlines()) == 3
    for take, start in zip(takes_in(tmp_path), [4000, 16_000, 28_000], strict=True):
        np.testing.assert_array_equal(take, SOUND[start : start + RATE])


def test_raw_input_and_one_channel(kcat, tmp_path):
    options = "--rate", RATE, "--raw-channels", 2, "--raw-format", "f32le", "--channel", 1
    kcat("record", tmp_path, "-", *options, input=SOUND.astype("<f4").tobytes())
    np.testing.assert_array_equal(*takes_in(tmp_path), SOUND[1::2])


def test_no_name_is_used_twice(kcat, tmp_path, monkeypatch):
    (tmp_path / "take-007.txt").write_text("0\t1\tkettle\n")
    kcat("record", tmp_path, "-", input=as_wav(SOUND))
    before = toy.files(tmp_path)
    assert sorted(before) == ["take-007.txt", "take-008.wav"]
    listing = [tmp_path / "take-007.txt"]  # as a second recorder saw it, a moment earlier
    monkeypatch.setattr(type(tmp_path), "iterdir", lambda folder: listing)
    take = Take(tmp_path, RATE)
    take.delete()
    assert take.path.name == "take-009.wav" and toy.files(tmp_path) == before


@pytest.mark.parametrize(
    "folder, gain, warning, kept",
    [
        ("tap", 9, "is clipped", 1),
        ("tap", 0.002, "is very faint", 1),
        ("others", 0.002, None, 1),
        ("tap", 0, "digital silence", 0),
    ],
)
def test_a_bad_level_is_reported(kcat, tmp_path, folder, gain, warning, kept):
    data = as_wav(np.clip(gain * SOUND, -1, 1))
    messages = kcat("record", tmp_path / folder, "-", input=data, fails=not kept).stderr
    assert warning in messages if warning else "warning" not in messages
    assert len(toy.files(tmp_path)) == kept


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("tap", "no terminal for the keys"),
        ("-", "name the class's folder"),
        ("tap - --takes 2", "give --seconds"),
        ("tap --pause 1", "give --seconds"),
        ("tap - --seconds inf", "--seconds is inf"),
        ("tap - --microphone 1", "not both"),
        ("tap --seconds 1 --raw-format u8", "give - too"),
        ("file/tap -", "file is no folder"),
        ("tap -", "it is empty"),
    ],
)
def test_bad_arguments_leave_nothing(kcat, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert cause in kcat("record", *arguments.split(), fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_keys_start_stop_and_undo_and_their_clicks_are_left_out(tmp_path, monkeypatch):
    """One entry for each 0.5 s: the keys that are pressed at its end."""
    keys = iter(["u\n", "", "\n", " ", "", "\nu", "\n", "", "u", "\n", "", "", "q"])
    sound = np.tile(SOUND, 2).astype(np.float32)

    class Microphone:
        health = "ok"

        def blocks(self):
            return np.split(sound, 16)

    monkeypatch.setattr(modes, "keyboard", contextmanager(lambda: (yield keys.__next__)))
    modes.by_keys(Microphone(), Recorder(tmp_path, RATE), None)
    for take, (start, stop) in zip(takes_in(tmp_path), [(0.9, 1.25), (5.4, 6.25)], strict=True):
        np.testing.assert_array_equal(take, sound[round(start * RATE) : round(stop * RATE)])


def test_a_take_is_on_disk_as_it_goes_and_ctrl_c_keeps_it(tmp_path):
    take, data = tmp_path / "take-001.wav", (32768 * SOUND).astype("<i2").tobytes()
    with running("record", tmp_path, "-", "--rate", RATE, stdin=PIPE, bufsize=0) as process:
        process.stdin.write(data)
        while not (take.exists() and take.stat().st_size == 44 + len(data)):
            assert process.poll() is None
            time.sleep(0.01)
        np.testing.assert_array_equal(read_audio(take, rate=RATE), SOUND)  # as after a crash
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert take.read_bytes() == as_wav(SOUND)


def test_a_terminal_and_real_portaudio(tmp_path):
    virtual_card.require_portaudio()
    environment = virtual_card.for_portaudio(np.tile(SOUND, 100), tmp_path)
    screen, terminal = pty.openpty()
    settings, shown = termios.tcgetattr(terminal), b""

    def type_after(text, keys, times=1):
        nonlocal shown
        while shown.count(text.encode()) < times:
            shown += os.read(screen, 4096)
        os.write(screen, keys)

    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    arguments = "record", tmp_path / "[red]", "--rate", RATE
    with running(
        *arguments, env=environment | {"TERM": "xterm", "COLUMNS": "300"}, **streams
    ) as process:
        os.close(terminal)
        type_after("peak -11 dB", b"\n")
        type_after("● recording", b"\n", times=3)  # at first, the take may be too short to keep
        type_after("take-001.wav", b"q")
        with suppress(OSError):  # how Linux reports the other end's closing
            type_after("the end", b"")
        assert process.wait() == 0
    assert b"[red] has 1 take, 1 new." in shown and termios.tcgetattr(screen) == settings
    os.close(screen)
    (take,) = takes_in(tmp_path / "[red]")
    assert take.tobytes() in np.tile(SOUND, 100).tobytes()


def test_listen_through_real_portaudio(tmp_path, toy_model, toy_stream):
    virtual_card.require_portaudio()
    environment = virtual_card.for_portaudio(soundfile.read(toy_stream[0])[0], tmp_path)
    arguments = "listen", toy_model(), "--rate", RATE
    with running(*arguments, env=environment, stdout=PIPE, text=True) as process:
        rows = "".join(process.stdout.readline() for _ in range(4))
        process.send_signal(signal.SIGINT)
        process.communicate()
        assert process.returncode == 0
    toy.assert_near(toy.events(rows), toy_stream[1][:3])
