"""A command with two steps, and work between them. It notes all that it does in `diary`.

While a file `fail-N`, `die-N` or `hold-N` exists, squaring N does that.
"""

import logging
import os
import signal
import time
from pathlib import Path

import typer

from kcat import jobs
from kcat.cli.command import command
from kcat.core.errors import KcatError


def note(line):
    with Path("diary").open("a") as diary:
        diary.write(f"{line}\n")


def square(number):
    note(f"square {number}")
    if Path(f"fail-{number}").exists():
        raise KcatError(f"no square of {number} today")
    if Path(f"die-{number}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    while Path(f"hold-{number}").exists():
        time.sleep(0.02)
    if number == 0:
        logging.getLogger("kcat").warning("100% nothing")
    return number**2


def forks(_):
    """Whether jobs inside a job get processes of their own."""
    return os.getpid() not in jobs.run(lambda _: os.getpid(), range(2), "Inner")


@command(reads=["source"], writes={"output": "report"}, parallel=True)
def program(source: Path, output: Path, offset: int = 0):
    numbers = [int(word) for word in source.read_text().split()]
    with jobs.scratch(output) as folder:

        def merge():
            (folder / "squares").write_text(str(jobs.run(square, numbers, "Squaring")))
            note("merge")
            return offset

        shift = jobs.once(merge)
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("a") as file:
            print("early", file=file)
        [late] = jobs.run(lambda _: ((folder / "squares").read_text(), forks(_)), [0], "Reading")
    with output.open("a") as file:
        print(*late, shift, file=file)


typer.run(program)
