"""A table's unknown columns, which are ignored unless one could be a column that it lacks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from kcat.core.errors import some
from kcat.io.audio import is_audio
from kcat.io.labels.beside import stem_of
from kcat.io.labels.listing import Listing
from kcat.io.labels.times import is_time

Unknown: TypeAlias = Mapping[str, Sequence[str]]
"""Cells by their heading."""

_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
_FURTHER_LABEL = re.compile(r"'(label|class|tag)[ _.-]?\d+'", re.IGNORECASE)
_LISTED = 12


def with_doubts(listing: Listing, unknown: Unknown, where: str) -> Listing:
    """The listing, with a note of any unknown column that could hold its files, labels or times."""
    named = {heading: cells for heading, cells in unknown.items() if not _is_measured(cells)}
    if listing.names is None:
        files = {heading: cells for heading, cells in named.items() if is_audio(Path(cells[0]))}
        named = {heading: cells for heading, cells in named.items() if heading not in files}
        if other := [h for h, cells in files.items() if not _is_track_of(listing.path, cells)]:
            doubt = _rename(where, "filename", "the recordings", other)
            return replace(listing, names=files[other[0]], doubt=doubt)
        varied = [h for h, cells in named.items() if all(cells) and len(set(cells)) > 1]
        if varied and not files:
            doubt = _rename(where, "filename", "the recordings", varied)
            listing = replace(listing, doubt_if_alone=doubt)
    if listing.labels is None and named:
        return replace(listing, doubt=_rename(where, "label", "the labels", list(named)))
    if listing.confidences is None and (more := list(filter(_FURTHER_LABEL.fullmatch, named))):
        listing = listing.noting(
            f"{where}: the column {more[0]} is ignored; for several labels, list them in one "
            "column 'labels', as in Dog,Speech"
        )
    if listing.names and not listing.timed and (times := _times_of_rows(listing.names, unknown)):
        return replace(
            listing,
            doubt=f"{where}: a recording has several rows, which differ in {some(times, _LISTED)}; "
            "if those are times, call them 'onset' and 'offset', and if not, delete them",
        )
    if listing.names and not listing.timed and (row := _repeat_with_numbers(listing, unknown)):
        return listing.noting(
            f"{listing.path}:{listing.lines[row]}: a second label for all of {listing.names[row]}; "
            "if the rows have times, head them 'onset' and 'offset'"
        )
    return listing


def _rename(where: str, column: str, what: str, headings: Sequence[str]) -> str:
    return (
        f"{where}: no column is called '{column}', and {what} could be under "
        f"{some(headings, _LISTED)}; call the right one '{column}', or delete them if none is"
    )


def _is_measured(cells: Sequence[str]) -> bool:
    """Numbers with fractions, such as frequencies or scores, are no names."""
    return any(map(_FRACTION.fullmatch, cells)) and all(map(is_time, filter(None, cells)))


def _is_track_of(table: Path, files: Sequence[str]) -> bool:
    """Whether every cell names the one recording that the table is named after."""
    return len(set(files)) == 1 and stem_of(table.name) in (files[0], Path(files[0]).stem)


def _repeat_with_numbers(listing: Listing, unknown: Unknown) -> int | None:
    """A row that differs from its recording's first in its label, and in what could be a time."""
    first: dict[str, int] = {}
    for row, name in enumerate(listing.names or ()):
        other = first.setdefault(name, row)
        differs = listing.labels and listing.labels[row] != listing.labels[other]
        if differs and any(c[row] != c[other] and c[row][:1].isdigit() for c in unknown.values()):
            return row
    return None


def _times_of_rows(names: Sequence[str], unknown: Unknown) -> list[str]:
    """The headings over numbers that tell the rows of one recording apart. Times take two."""
    recordings = len(set(names))
    if recordings == len(names):
        return []
    numbers = {h: cells for h, cells in unknown.items() if all(map(is_time, filter(None, cells)))}
    varied = [h for h, c in numbers.items() if len(set(zip(names, c, strict=True))) > recordings]
    return varied if len(numbers) > 1 else []
