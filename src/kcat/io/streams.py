"""Writing to terminals, pipes and devices: no escape codes, and failures that name the stream."""

import errno
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO, cast

from kcat.core.errors import CannotWrite

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive the terminal."""
    return text.translate(_ESCAPES)


class TextStream:
    """Results on their way to a terminal, which gets them `printable`, or to a pipe or device."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name, self._is_terminal = stream, name, stream.isatty()

    @contextmanager
    def checked(self) -> Iterator[TextIO]:
        """Yields the stream, and flushes it so that no failure is left for the program's exit."""
        yield cast(TextIO, self)
        self.flush()

    def write(self, text: str) -> None:
        self._call(self._stream.write, printable(text) if self._is_terminal else text)

    def flush(self) -> None:
        self._call(self._stream.flush)

    def _call(self, method: Callable[..., object], *arguments: str) -> None:
        try:
            method(*arguments)
        except BrokenPipeError:  # the reader has seen enough, which is no error
            raise
        except OSError as error:
            if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for the same
                raise BrokenPipeError from error
            with suppress(OSError):  # or the unwritten text would fail again at exit
                self._stream.close()
            raise CannotWrite(self._name, error) from error
