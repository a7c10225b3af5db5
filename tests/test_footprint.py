import subprocess
import sys
import tomllib
from pathlib import Path

import toy

ROOT = Path(__file__).parents[1]
ABSENT = "av", "cloudpickle", "matplotlib", "scipy", "threadpoolctl"


def lean(*args, **options):
    """Runs a command as if only requirements-listen.txt were installed."""
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({ABSENT}));"
        "from kcat.__main__ import main; main()"
    )
    words = [sys.executable, "-c", program, *map(str, args)]
    return subprocess.run(words, capture_output=True, text=True, **options)


def test_the_listeners_requirements_follow_the_packages():
    usual = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = (ROOT / "requirements-listen.txt").read_text().splitlines()
    listed = [line for line in lines if not line.startswith("#")]
    assert listed == [line for line in usual if not line.startswith(ABSENT)]


def test_listen_needs_no_more(kcat, toy_stream):
    model, (audio, _) = ROOT / "tests/io/formats/texture-2.h5", toy_stream
    with audio.open("rb") as file:
        done = lean("listen", model, "-", stdin=file)
    assert done.returncode == 0, done.stderr
    expected = kcat("listen", model, "-", input=audio.read_bytes()).stdout
    assert toy.events(done.stdout) == toy.events(expected)


def test_other_commands_name_what_they_lack(toy_stream, tmp_path):
    done = lean("plot", "timeline", toy_stream[0], "-o", tmp_path / "a.png")
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "needs matplotlib" in done.stderr and "pip install ." in done.stderr
