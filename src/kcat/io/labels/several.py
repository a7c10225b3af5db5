"""Several labels in one cell, as in `Dog,Speech`, and class names that hold a comma."""

import re
from collections.abc import Iterable
from dataclasses import replace

from kcat.io.labels.listing import Listing

_TIGHT = re.compile(r",(?! )")
"""A comma in a name has a space after it, as in AudioSet's `Chewing, mastication`."""


def with_lists_split(listing: Listing, *, plural: bool) -> Listing:
    """The listing with a row for each label. A `plural` heading says that cells are lists."""
    cells = set(listing.labels or ())
    commas = sorted(cell for cell in cells if "," in cell)
    tight = [cell for cell in commas if _TIGHT.search(cell)]
    if not listing.labels or not commas or (not plural and (listing.timed or not tight)):
        return listing
    lists = {cell: _distinct(_TIGHT.split(cell) if tight else _spaced(cell)) for cell in commas}
    # kcat writes one class in a cell, whatever its name, so `label` is a list only on evidence.
    if not plural and not any(cells.issuperset(lists[cell]) for cell in tight):
        where = f"{listing.path}:{listing.lines[listing.labels.index(tight[0])]}"
        return listing.noting(
            f"{where}: '{tight[0]}' is one class; for several, head the column 'labels'"
        )
    return with_labels(listing, [lists.get(cell) or [cell] for cell in listing.labels])


def with_labels(listing: Listing, labels: list[list[str]]) -> Listing:
    """Each row once for each of its labels."""
    rows = [row for row, names in enumerate(labels) for _ in names]
    return replace(listing.keeping(rows), labels=[name for names in labels for name in names])


def _spaced(cell: str) -> list[str]:
    """`Dog, Speech` and `dog, speech` are two labels each. `Chewing, mastication` is one."""
    labels: list[str] = []
    for part in cell.split(", "):
        if labels and labels[-1][:1].isupper() and part[:1].islower():
            labels[-1] += f", {part}"
        else:
            labels.append(part)
    return labels


def _distinct(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, labels)))) or [""]
