"""Writing so that a reader finds the old file or the new one, never a part."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from secrets import token_hex
from typing import TextIO

from kcat.core.errors import CannotWrite
from kcat.io.streams import TextStream

TEMPORARY = ".partial"
"""How the names of temporary files and folders end."""

publisher: ContextVar[Callable[[Path, Path], object]] = ContextVar(
    "publisher", default=Path.replace
)
"""What gives a finished temporary file its name. `outputs.guarded` puts its checks here."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name, which becomes `path` if the block ends well."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise CannotWrite(path, "it exists and is no regular file")
    partial = target.with_name(f".{token_hex(6)}{TEMPORARY}")
    try:
        with writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            publisher.get()(partial, target)
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the output in an error, such as a full disk, that befalls its temporary files."""
    try:
        yield
    except OSError as error:
        raise CannotWrite(path, error) from error


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """A UTF-8 text file that appears when whole, or standard output."""
    if path is None:
        with TextStream(sys.stdout, "standard output").checked() as stream:
            yield stream
    elif path.is_char_device() or path.is_fifo():
        with (
            path.open("w", encoding="utf-8", newline="") as device,
            TextStream(device, str(path)).checked() as stream,
        ):
            yield stream
    else:
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            yield file


def write_text(path: Path | None, text: str) -> None:
    with text_output(path) as file:
        file.write(text)
