"""Results on a terminal, and on a standard output that is closed or full."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from kcat.io.results import write_corpus
from kcat.io.source import read_source

NAME = "a\x1b]0;title\x07\x9b2J.wav"


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl"])
@pytest.mark.parametrize("named", [False, True])
def test_a_terminal_gets_no_escape_code(tmp_path, monkeypatch, format, named):
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label", [(NAME, 0, 1, "b")])
    screen, device = os.openpty()
    with os.fdopen(device, "w", encoding="utf-8") as terminal, os.fdopen(screen, "rb", 0) as reader:
        monkeypatch.setattr(sys, "stdout", terminal)
        path = Path(os.ttyname(device)) if named else None
        write_corpus(path, read_source(table), format=format)
        print("END", flush=True)
        shown = b""
        while b"END" not in shown:
            shown += reader.read(1000)
    assert not set(shown.decode()) & set("\x1b\x07\x9b")
    assert "\\x9b2J.wav" in shown.decode()


def test_a_pipe_gets_the_true_name(kcat, tmp_path):
    table = toy.write_table(tmp_path / "t.tsv", "filename label", [(NAME, "b")])
    assert toy.rows(kcat("convert", table).stdout)[0]["filename"] == NAME


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("convert t.tsv >&-", "standard output: cannot write it: Bad file descriptor"),
        ("--version >&-", "standard output: cannot write it: Bad file descriptor"),
        ("convert t.tsv >/dev/full", "standard output: cannot write it: No space left on device"),
        ("convert t.tsv -o /dev/full", "/dev/full: cannot write it: No space left on device"),
        ("convert t.tsv -o out.tsv <&- >&- 2>&-", None),
    ],
)
def test_an_output_that_is_closed_or_full_is_named(tmp_path, arguments, error):
    if "/dev/full" in arguments and not Path("/dev/full").exists():
        pytest.skip("no /dev/full")
    table = toy.write_table(tmp_path / "t.tsv", "filename label", [("a.wav", "b")])
    command = ["sh", "-c", f'"$0" -m kcat {arguments}', sys.executable]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == ((1, f"error: {error}\n") if error else (0, ""))
    assert error or (tmp_path / "out.tsv").read_text() == table.read_text()
