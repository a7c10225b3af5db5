"""Delimited text as spreadsheets save it: any separator, titles, empty rows, loose headers."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import TextIO

from kcat.core.errors import KcatError
from kcat.io.audio import is_audio
from kcat.io.labels.columns import Columns, key
from kcat.io.labels.text import Text
from kcat.io.labels.times import is_time

DELIMITERS = "\t;,"
_TITLE_LINES = 50
_FORMULA = re.compile(r"'*[=+\-@]")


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


class Sheet(Columns):
    def __init__(
        self, text: Text, delimiter: str, header: Sequence[str] = (), header_line: int = 0
    ) -> None:
        super().__init__(text.path, header, header_line)
        self.text, self.delimiter = text, delimiter
        self.lone_quotes = False
        """A quote that nothing closes is text, as the file's program never quotes a cell."""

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

    @property
    def lines(self) -> list[int]:
        return self._body[0]

    @property
    def width(self) -> int:
        return len(self._body[1])

    def column(self, index: int) -> list[str]:
        if index >= self.width:
            return [""] * len(self.lines)
        cells = list(map(str.strip, self._body[1][index]))
        if self.delimiter != "\t" and "'" in "".join(cells):
            return [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
        return cells

    @cached_property
    def _body(self) -> tuple[list[int], list[tuple[str, ...]]]:
        header, width, lines, rows = list(self.header), len(self.header), [], []
        for line, row in self._rows():
            if width and len(row) > width and "".join(row[width:]).strip():
                raise KcatError(
                    f"{self.path}:{line}: {len(row)} cells under {width} headings; "
                    f"put quotes around a cell that holds {self.delimiter!r}"
                )
            # Tables that were joined with `cat` repeat their header.
            if "".join(row).strip() and row != header:
                lines.append(line)
                rows.append(row)
        return lines, list(zip_longest(*rows, fillvalue=""))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its cells. Between tabs, quotes can be a part of the text."""
        lines, done = self.text.lines, self.header_line
        while (start := done) < len(lines):
            rest = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(rest, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    if start + reader.line_num > done + 1 and self._holds_a_row(row):
                        raise csv.Error("it is closed only in a later row")
                    yield done + 1, row
                    done = start + reader.line_num
            except csv.Error as error:
                line, done = lines[done], done + 1
                if self.delimiter != "\t" or (line.count('"') % 2 and not self.lone_quotes):
                    raise KcatError(f"{self.path}:{done}: a stray quote: {error}") from None
                yield done, line.rstrip("\n").split("\t")

    def _holds_a_row(self, cells: Sequence[str]) -> bool:
        """Whether a cell of several lines has tabs or an audio file in it, as a row would."""
        lines = (line for cell in cells if "\n" in cell for line in cell.split("\n"))
        rows = (line.split(self.delimiter) for line in lines if self.delimiter in line)
        return any(self.delimiter == "\t" or is_audio(Path(row[0])) for row in rows)
