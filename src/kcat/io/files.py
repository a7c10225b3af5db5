"""Telling files apart, and telling that one has changed, without reading them."""

from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

Identity: TypeAlias = tuple[int, int] | Path
Version: TypeAlias = tuple[int, int, int]
"""A file's size and times of change."""


def identity_of(path: Path) -> Identity:
    """A value that all names and links of one file share. It is the path if there is no file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return path


def version_of(path: Path) -> Version | None:
    """A value that changes when the file does. None if there is no such file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
