"""Audacity's label tracks, which DCASE's lists for one recording equal: onset, offset, label."""

from collections.abc import Iterable
from typing import TextIO

from kcat.core.corpus import Span
from kcat.io.labels.layout import Layout
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import Text
from kcat.io.labels.times import is_time, write_time


def read(text: Text) -> Listing | None:
    empty_track = not text.first and text.path.suffix.lower() not in (".tsv", ".csv", ".json")
    if not (empty_track or all(map(is_time, _cells(text.first)[:2]))):
        return None
    # A row that starts with a backslash holds the frequency range of the label above it.
    rows = {n: _cells(line) for n, line in text.numbered() if not line.startswith("\\")}
    onsets, offsets, labels = ([row[at] for row in rows.values()] for at in range(3))
    return Listing(text.path, list(rows), None, labels, onsets, offsets, events=True)


def _cells(line: str) -> list[str]:
    cells = line.split("\t") if "\t" in line else line.split(maxsplit=2)
    return [cell.strip() for cell in (*cells, "", "", "")]


def write(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    for span in spans:
        if span.times:
            print(*map(write_time, span.times), span.label or "", sep="\t", file=file)
