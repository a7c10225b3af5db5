"""Messages and progress, on standard error. Users' text is never read as markup."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from kcat.core import progress
from kcat.io.streams import printable


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def start() -> None:
    """Show the library's messages, and its progress where someone is watching."""
    logger = logging.getLogger("kcat")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    progress.show_with(_bar if sys.stderr.isatty() else progress.silent)


def fail(error: Exception) -> NoReturn:
    named = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if named else error  # type: ignore[attr-defined]
    logging.getLogger("kcat").error("%s", message)
    raise typer.Exit(1)


@contextmanager
def _bar(what: str, total: float | None) -> Iterator[progress.Advance]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    # No refresh thread: jobs fork, and a fork must not inherit a lock that a thread holds.
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        speed_estimate_period=math.inf,  # one fold may take minutes
    ) as bar:
        task, drawn = bar.add_task(what, total=total), 0.0
        bar.advance(task, 0)  # so that the first piece of work already tells the speed

        def advance(amount: float) -> None:
            nonlocal drawn
            bar.advance(task, amount)
            if time.monotonic() > drawn + 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield advance
