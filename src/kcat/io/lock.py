"""Keeping two commands out of one folder or table."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from kcat.core.errors import KcatError


@contextmanager
def locked(file: Path, refusal: str, patience: float = 0.1) -> Iterator[None]:
    """SQLite's lock is portable, and ends when its process does."""
    with ExitStack() as stack:
        try:
            database = stack.enter_context(closing(sqlite3.connect(file, timeout=patience)))
            database.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:  # many cluster file systems are mounted without locks
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise KcatError(refusal) from error
        yield
