"""Errors that are the user's to mend. The command line prints them with no traceback."""

import os
from collections.abc import Iterable
from difflib import get_close_matches


class KcatError(Exception):
    """Bad input. The message names the file, where there is one, and the cause."""


class BadAudio(KcatError):
    """An audio file that is missing, unreadable, empty, past a limit or not finite."""


class CannotWrite(KcatError):
    """An output that the system would not take, as on a full disk."""

    def __init__(self, filename: object, cause: str | OSError) -> None:
        if isinstance(cause, OSError):
            cause = os.strerror(cause.errno) if cause.errno else str(cause)
        super().__init__(filename, cause)
        self.filename, self.cause = filename, cause

    def __str__(self) -> str:
        return f"{self.filename}: cannot write it: {self.cause}"


def unknown(kind: str, name: str, known: Iterable[str]) -> KcatError:
    """The error for a mistyped name, with the nearest known name or else all of them."""
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names)}"
    return KcatError(f"unknown {kind} '{name}'; {hint}")


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names and a count of the rest, for a message."""
    listed = list(names)
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def first_line(error: BaseException) -> str:
    """Of a library's error, for a message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
