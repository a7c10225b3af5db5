"""Delimited text as spreadsheets save it: any separator, titles, empty rows, loose headers."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import TextIO

from kcat.core.errors import KcatError
from kcat.io.audio import is_audio
from kcat.io.labels.text import Text
from kcat.io.labels.times import is_time

DELIMITERS = "\t;,"
_TITLE_LINES = 50
_FORMULA = re.compile(r"'*[=+\-@]")
_SECONDS = re.compile(
    r"(.*(?:onset|offset|start|begin|end|stop|time|duration))(?:s|secs?|seconds|h*mmss+)"
)


def defuse(cell: str) -> str:
    """Text that a spreadsheet shows and does not evaluate. `Sheet` reads it back as it was."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write_rows(
    file: TextIO, header: Iterable[object], rows: Iterable[Iterable[object]], delimiter: str = "\t"
) -> None:
    """Each row is flushed, for whoever reads the other end of a pipe."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for row in chain([header], rows):
        writer.writerow(row)
        file.flush()


def split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def key(heading: str) -> str:
    """A heading's letters and digits in lower case, without a unit that means seconds."""
    letters = re.sub(r"[\W_]+", "", heading.casefold())
    return timed[1] if (timed := _SECONDS.fullmatch(letters)) else letters


@dataclass
class Sheet:
    text: Text
    delimiter: str
    header: Sequence[str] = ()
    header_line: int = 0

    @classmethod
    def find(cls, text: Text, known: Iterable[str]) -> "Sheet | None":
        """The sheet whose header is the line with the most `known` keys, above any data."""
        best, most, keys = None, 0, set(known)
        for number, line in enumerate(text.lines[:_TITLE_LINES], 1):
            for delimiter in DELIMITERS:
                cells = split(line, delimiter)
                if any(cells[1:]) and (is_audio(Path(cells[0])) or all(map(is_time, cells[:2]))):
                    return best
                if (count := len(keys.intersection(map(key, cells)))) > most:
                    best, most = cls(text, delimiter, cells, number), count
        return best

    @cached_property
    def keys(self) -> list[str]:
        return [key(heading) for heading in self.header]

    @property
    def where(self) -> str:
        return f"{self.text.path}:{self.header_line}"

    @property
    def lines(self) -> list[int]:
        """The line on which each row starts."""
        return self._body[0]

    @property
    def width(self) -> int:
        return len(self._body[1])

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

    def column(self, index: int) -> list[str]:
        """Stripped cells, one for each row."""
        if index >= self.width:
            return [""] * len(self.lines)
        cells = list(map(str.strip, self._body[1][index]))
        if self.delimiter != "\t" and "'" in "".join(cells):
            return [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
        return cells

    def refuse_units(self, columns: Mapping[str, Sequence[str]]) -> None:
        """A column of times in another unit must not pass for an unknown column."""
        for name, keys in columns.items():
            other = re.compile(
                f"({'|'.join(keys)})(ms|msec|milliseconds|min|minutes|samples?|frames?)"
            )
            for heading in self.header if self.first_of(keys) is None else ():
                if other.fullmatch(key(heading)):
                    raise KcatError(f"{self.where}: '{heading}' must be '{name}', in seconds")

    @cached_property
    def _body(self) -> tuple[list[int], list[tuple[str, ...]]]:
        start, width = self.header_line, len(self.header)
        reader = csv.reader(
            self.text.lines[start:], delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        # Tables that were joined with `cat` repeat their header.
        header, lines, rows, line = list(self.header), [], [], start + 1
        try:
            for row in reader:
                if width and len(row) > width and "".join(row[width:]).strip():
                    raise KcatError(
                        f"{self.text.path}:{line}: {len(row)} cells under {width} headings; "
                        f"put quotes around a cell that holds {self.delimiter!r}"
                    )
                if "".join(row).strip() and row != header:
                    lines.append(line)
                    rows.append(row)
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise KcatError(f"{self.text.path}:{line}: a stray quote: {error}") from None
        return lines, list(zip_longest(*rows, fillvalue=""))
