"""`listen` as a process at the end of a pipe."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from subprocess import PIPE

import pytest
import toy
from broker import MOSQUITTO, Mosquitto, wait_for

from kcat.cli.view import listed

HEADER = 44


@contextmanager
def listening(model, *options, stdout=PIPE):
    command = [sys.executable, "-m", "kcat", "listen", model, "-", *map(str, options)]
    environment = os.environ | {"TERM": "xterm", "PYTHONUNBUFFERED": ""}
    with subprocess.Popen(
        command, bufsize=0, stdin=PIPE, stdout=stdout, stderr=PIPE, env=environment
    ) as process:
        watchdog = threading.Timer(120, process.kill)  # so that a fault cannot hang the tests
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@pytest.fixture(scope="module")
def wav(toy_stream):
    """With the lengths that a recorder gives before it knows them."""
    data = toy_stream[0].read_bytes()
    return b"RIFF\xff\xff\xff\xff" + data[8 : HEADER - 4] + b"\xff" * 4 + data[HEADER:]


def test_an_endless_wav_gives_the_rows_of_decode(kcat, toy_model, toy_stream, wav):
    with listening(toy_model(), "--filename", toy_stream[0]) as process:
        out, _ = process.communicate(wav)
    expected = kcat("decode", toy_model(), toy_stream[0], "--continuous").stdout
    assert out.decode() == expected
    assert process.returncode == 0


def test_raw_samples_announce_starts_and_ctrl_c_flushes_the_open_event(toy_model, toy_stream, wav):
    with listening(toy_model(), "--rate", toy.RATE, "--format", "jsonl") as process:
        process.stdin.write(wav[HEADER:])
        news = [json.loads(process.stdout.readline()) for _ in range(7)]  # with the input open
        process.send_signal(signal.SIGINT)
        news += map(json.loads, process.stdout)
        assert process.wait() == 0
    assert {row["filename"] for row in news} == {"-"}
    starts, ends = news[::2], news[1::2]
    assert not any(start.get("offset") for start in starts)
    assert [start["onset"] for start in starts] == [end["onset"] for end in ends]
    toy.assert_near(
        [(e["onset"], e["offset"], e["event_label"]) for e in ends[:3]], toy_stream[1][:3]
    )
    clocks = [datetime.fromisoformat(row["time"]) for row in news]
    assert clocks[::2] == clocks[1::2] and abs((datetime.now(UTC) - clocks[0]).total_seconds()) < 60
    assert ends[3]["event_label"] == "beep"
    assert ends[3]["onset"] < ends[3]["offset"] <= 5


def test_a_closed_pipe_ends_it_quietly(toy_model, wav):
    with listening(toy_model()) as process:
        process.stdin.write(wav)
        assert process.stdout.readline().startswith(b"filename\tonset")
        process.stdout.close()
        with suppress(BrokenPipeError):
            for _ in range(1000):
                process.stdin.write(wav[HEADER:])
        assert process.wait() == 0
        assert all(b"behind real time" in line for line in process.stderr)


@pytest.mark.skipif(not MOSQUITTO, reason="no mosquitto")
def test_with_its_output_full_it_still_acts_and_obeys_sigterm(kcat, toy_model, wav, tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    log, saved, seen = tmp_path / "log", tmp_path / "saved", []
    options = "--only", "beep", "--name", "hall", "--save", saved
    options += "--exec", f'echo "$KCAT_STATE" >> {log}'
    with (
        Mosquitto(tmp_path) as broker,
        broker.subscribed(lambda *message: seen.append(message)),
        listening(toy_model(), *options, "--mqtt", broker.url, stdout=writer) as process,
    ):
        process.stdin.write(wav)
        wait_for(lambda: seen.count(("kcat/hall/beep", "ON")) == 2)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    os.close(reader), os.close(writer)
    assert [text for topic, text in seen if topic == "kcat/hall/beep"] == ["OFF", "ON"] * 2 + [
        "OFF"
    ]
    assert dict(seen)["kcat/hall/status"] == "offline" and "kcat/hall/hum" not in dict(seen)
    assert log.read_text().split() == ["start", "end"] * 2
    assert toy.labels(kcat("decode", toy_model(), saved).stdout) == ["beep", "beep"]


@pytest.mark.skipif(not MOSQUITTO, reason="no mosquitto")
def test_a_listener_that_is_killed_goes_offline(toy_model, tmp_path):
    seen = {}
    with Mosquitto(tmp_path) as broker, broker.subscribed(seen.__setitem__):
        with listening(toy_model(), "--mqtt", broker.url, "--name", "hall"):
            wait_for(lambda: seen.get("kcat/hall/status") == "online")
        wait_for(lambda: seen["kcat/hall/status"] == "offline")


def test_the_live_view_shows_labels_as_text(kcat, toy_clips, wav, tmp_path):
    entries = zip(toy.CLASSES, ["[red]", "[/]", "=1+1"], strict=True)
    words = toy.write_table(tmp_path / "d.tsv", "variant label", entries)
    kcat("train", toy_clips, tmp_path / "m.h5", "--system", "gmm-base", "--dict", words, *toy.SMALL)
    screen, terminal = pty.openpty()
    with listening(tmp_path / "m.h5", stdout=terminal) as process:
        os.close(terminal)
        threading.Thread(target=process.communicate, args=[wav]).start()
        shown = b""
        with suppress(OSError):  # how Linux reports the other end's closing
            while part := os.read(screen, 4096):
                shown += part
        assert process.wait() == 0
    os.close(screen)
    assert [shown.count(b"%  " + label) for label in (b"[red]", b"[/]", b"=1+1")] == [2, 1, 1]


def test_the_live_view_lists_every_sounding_class_however_unlikely_just_now():
    confidences = {label: at / 10 for at, label in enumerate("abcdefghi")}
    assert listed(confidences, {"a"}) == list("aihgfe")
    assert listed(confidences, set("abcdefg")) == list("gfedcba")
