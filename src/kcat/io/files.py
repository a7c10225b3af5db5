"""A file's identity and version, known without reading it, and the hidden files beside it."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

Identity: TypeAlias = tuple[int, int] | Path
Version: TypeAlias = tuple[int, int, int]
"""A file's size and times of change."""

_LONGEST_NAME = 143
"""Bytes that eCryptfs allows. Most file systems allow 255."""


def hidden_beside(path: Path, ending: str) -> Path:
    """`.NAME` and the ending. Where that is too long, a digest stands for most of the name."""
    name = f".{path.name}{ending}"
    if len(os.fsencode(name)) > _LONGEST_NAME:
        digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()
        name = f".{path.name[:24]}~{digest[:16]}{ending}"
    return path.with_name(name)


def native_name(path: Path) -> str | bytes:
    """A path as C libraries take any name: text on Windows, and bytes elsewhere."""
    return str(path) if sys.platform == "win32" else os.fsencode(path)


def relative_name(path: Path | str, folder: Path | str = os.curdir) -> str:
    """The way from a folder to a file, with forward slashes, which every system reads."""
    with suppress(ValueError):  # on Windows there is none between two drives
        path = os.path.relpath(path, folder)
    return os.fspath(path).replace(os.sep, "/")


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
