"""A killed writer or a full disk leaves the old output, or none."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import toy

from kcat.io import hdf5
from kcat.io.atomic import write_text


@pytest.fixture(params=["extract-feats", "estimate-ica", "kmeans-init", "decode"])
def command(request, toy_tests, toy_archive, toy_model):
    """All but the output, which comes last."""
    return request.param, *{
        "extract-feats": ["--rate", 8000, toy_tests],
        "estimate-ica": ["--context", 1, "--dimensions", 2, toy_archive],
        "kmeans-init": ["--topology", "gmm", toy_archive, toy_archive],
        "decode": [toy_model(), toy_archive, "-o"],
    }[request.param]


@contextmanager
def disk_with_room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.filterwarnings("error")
def test_a_full_disk_is_named_and_leaves_the_old_output(kcat, command, tmp_path):
    kcat(*command, output := tmp_path / "out")
    size, before = output.stat().st_size, toy.files(tmp_path)
    for room in 0, size // 10, size // 2, size * 9 // 10, size - 1:
        with disk_with_room_for(room):
            said = kcat(*command, output, fails=True).stderr
        assert said.endswith(f"error: {output}: cannot write it: File too large\n")
        assert toy.files(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "room"),
    [
        ("train {clips} {out} --system gmm-base", 50),
        ("make-db {clips} {out}", 50),
        ("mix {clips} {out} --count 1 --seconds 5 --rate 8000", 70_000),
        ("synth scenes {out} --classes 1 --recordings 2 --seconds 1 --jobs 2", 500),
        ("convert {clips}/hum/hum0.wav -o {out}", 90),  # too little only for the receipt
    ],
)
def test_a_full_disk_is_never_named_by_a_hidden_file(kcat, toy_clips, tmp_path, command, room):
    words = [word.format(clips=toy_clips, out=tmp_path / "out") for word in command.split()]
    with disk_with_room_for(room):
        said = kcat(*words, fails=True).stderr
    assert said.endswith(f"error: {tmp_path / 'out'}: cannot write it: File too large\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_writer_leaves_the_old_output(kcat, command, tmp_path, number):
    (output := tmp_path / "out").write_text("old")

    def run():
        hdf5.put = os.fsync = lambda *arguments: signal.raise_signal(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        kcat(*command, output, "--force", fails=True)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode == (-number if number == signal.SIGKILL else 0)
    assert output.read_text() == "old"
    assert list(tmp_path.glob("[!.]*" if number == signal.SIGKILL else "*")) == [output]


def test_a_closed_pipe_ends_a_command_quietly(toy_model, toy_archive):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kcat", "decode", toy_model("knn-base"), toy_archive]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("new/target")
    write_text(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "new/target").read_text() == "text"
