"""Cells under headings, whatever the file's syntax."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from kcat.core.errors import KcatError

_SECONDS = re.compile(
    r"(.*(?:onset|offset|start|begin|end|stop|time|duration))(?:s|secs?|seconds|h*mmss+)"
)


def key(heading: str) -> str:
    """A heading's letters and digits in lower case, without a unit that means seconds."""
    letters = re.sub(r"[\W_]+", "", heading.casefold())
    return timed[1] if (timed := _SECONDS.fullmatch(letters)) else letters


class Columns(ABC):
    def __init__(self, path: Path, header: Sequence[str], header_line: int) -> None:
        self.path, self.header, self.header_line = path, header, header_line

    @property
    @abstractmethod
    def lines(self) -> list[int]:
        """The line on which each row starts."""

    @abstractmethod
    def column(self, index: int) -> list[str]:
        """Stripped cells, one for each row."""

    @cached_property
    def keys(self) -> list[str]:
        return [key(heading) for heading in self.header]

    @property
    def where(self) -> str:
        return f"{self.path}:{self.header_line}"

    def first_of(self, keys: Iterable[str]) -> str | None:
        return next((key for key in keys if key in self.keys), None)

    def named(self, keys: Iterable[str]) -> list[str] | None:
        """The column under the first of `keys` that the header has."""
        if (found := self.first_of(keys)) is None:
            return None
        index = self.keys.index(found)
        if self.keys.count(found) > 1:
            raise KcatError(f"{self.where}: two columns are called '{self.header[index]}'")
        return self.column(index)

    def apart_from(self, keys: Iterable[str | None]) -> dict[str, list[str]]:
        """The other columns that hold anything, each under its heading in quotes."""
        used = set(keys)
        columns = (
            (f"'{heading}'", self.column(index))
            for index, heading in enumerate(self.header)
            if self.keys[index] not in used
        )
        return {heading: cells for heading, cells in columns if any(cells)}

    def refuse_units(self, columns: Mapping[str, Sequence[str]]) -> None:
        """A column of times in another unit must not pass for an unknown column."""
        for name, keys in columns.items():
            other = re.compile(
                f"({'|'.join(keys)})(ms|msec|milliseconds|min|minutes|samples?|frames?)"
            )
            for heading in self.header if self.first_of(keys) is None else ():
                if other.fullmatch(key(heading)):
                    raise KcatError(f"{self.where}: '{heading}' must be '{name}', in seconds")
