"""JSON lines: one object for each row of a table, under the table's headings."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any, TextIO

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.labels.columns import Columns, key
from kcat.io.labels.layout import Layout, Number
from kcat.io.labels.listing import Listing
from kcat.io.labels.table import LISTS, listing_of
from kcat.io.labels.text import Text


class _Objects(Columns):
    """Each key is a column."""

    def __init__(self, text: Text) -> None:
        rows = {number: _row(line, f"{text.path}:{number}") for number, line in text.numbered()}
        super().__init__(text.path, list(dict.fromkeys(chain(*rows.values()))), min(rows))
        # An onset with a null offset only announces an event, whose own line follows.
        self._rows = {
            number: row
            for number, row in rows.items()
            if row.get("onset") is None or row.get("offset", "") is not None
        }

    @property
    def lines(self) -> list[int]:
        return list(self._rows)

    def column(self, index: int) -> list[str]:
        values = (row.get(self.header[index]) for row in self._rows.values())
        return ["" if value is None else str(value).strip() for value in values]

    def named(self, keys: Iterable[str]) -> list[str] | None:
        if (found := self.first_of(keys)) is None:
            return None
        heading = self.header[self.keys.index(found)]
        for number, row in self._rows.items():
            if not isinstance(row.get(heading), str | None):
                raise KcatError(f"{self.path}:{number}: '{heading}' must be a text or a number")
        return super().named([found])


def read(text: Text) -> Listing | None:
    if text.path.suffix.lower() != ".jsonl" and not text.first.startswith('{"'):
        return None
    if not text.first:
        return Listing(text.path, [], names=[], events=True)
    if (listing := listing_of(objects := _Objects(text))) is None:
        raise KcatError(f"{objects.where}: the row has no filename")
    if listing.confidences:  # as a table has them: JSON's numbers have no trailing zeros
        listing.confidences = [c.ljust(5, "0") if c[1:2] == "." else c for c in listing.confidences]
    return listing


_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def _row(line: str, where: str) -> dict[str, Any]:
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        raise KcatError(f"{where}: not JSON: {getattr(error, 'msg', error)}") from None
    if not isinstance(row, dict):
        raise KcatError(f"{where}: not a JSON object")
    for name, value in row.items():
        if isinstance(value, list) and key(name) in LISTS:
            with suppress(TypeError):  # not a list of names, which reading the column refuses
                row[name] = ",".join([*value, ""])  # only such a comma then ends a label
    return row


def write(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    header = layout.header
    for span in spans:
        values = (json.loads(c) if isinstance(c, Number) else c for c in layout.row(span))
        row = dict(zip(header, values, strict=False))
        print(json.dumps(row, ensure_ascii=False), file=file, flush=True)
