"""Receipts: hidden JSON files that say what kcat wrote, so that outputs need no mark inside.

A receipt holds no time and no absolute path, so it moves with its folder and is the same in every
run that gives the same files.
"""

import hashlib
import json
from pathlib import Path
from typing import TypeAlias

from kcat.io.atomic import write_text
from kcat.io.files import hidden_beside

Versions: TypeAlias = dict[str, str]
"""The kind of output that a file was, by its SHA-256. It has two while the file is replaced."""
Receipt: TypeAlias = dict[str, Versions]
"""By the file's path from the receipt's folder, with forward slashes."""

OF_FOLDER = ".receipt"
"""The name of the one receipt in a folder that a command fills, such as that of `mix`."""


def beside(output: Path) -> Path:
    """The receipt of a single file."""
    return hidden_beside(output, OF_FOLDER)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read(path: Path) -> Receipt:
    """A receipt that is absent or damaged vouches for nothing."""
    try:
        return {name: dict(versions) for name, versions in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def versions_of(output: Path) -> Versions:
    """What the receipt of a single file says of it. A link has that of its target."""
    target = output.resolve()
    return read(beside(target)).get(target.name, {})


def kind_of(path: Path, versions: Versions) -> str | None:
    """The kind of output that a file is, if it is still one of these versions."""
    return versions.get(digest_of(path)) if versions else None


def write(path: Path, *receipts: Receipt) -> None:
    """Write one receipt that vouches for all that these do."""
    joined: Receipt = {}
    for receipt in receipts:
        for name, versions in receipt.items():
            joined.setdefault(name, {}).update(versions)
    write_text(path, json.dumps(joined, indent=1, sort_keys=True) + "\n")
