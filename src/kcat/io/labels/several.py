"""Several labels in one cell, as in `Dog,Speech`, and class names that hold a comma."""

import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from kcat.io.labels.listing import Listing

_TIGHT = re.compile(r",(?! )|;")
"""A comma in a name has a space after it, as in AudioSet's `Chewing, mastication`."""


def with_lists_split(listing: Listing, *, plural: bool) -> Listing:
    """The listing with a row for each label. A `plural` heading says that cells are lists."""
    if not listing.labels or (listing.timed and not plural):
        return listing
    cells = set(listing.labels)
    lists = {cell: names for cell in cells if (names := _bracketed(cell))}
    joined = sorted(cell for cell in cells - lists.keys() if "," in cell or ";" in cell)
    if tight := [cell for cell in joined if _TIGHT.search(cell)]:
        parted = {cell: _distinct(_TIGHT.split(cell)) for cell in joined}
        # kcat writes one class in a cell, whatever its name, so `label` is a list only on evidence.
        if not plural and not any(cells.issuperset(parted[cell]) for cell in tight):
            where = f"{listing.path}:{listing.lines[listing.labels.index(tight[0])]}"
            return listing.noting(
                f"{where}: '{tight[0]}' is one class; for several, head the column 'labels'"
            )
        known = cells.union(*parted.values())
        lists |= {cell: _distinct(_known_parts(names, known)) for cell, names in parted.items()}
    elif plural:
        lists |= {cell: _distinct(_spaced(cell)) for cell in joined}
    if not lists:
        return listing
    return with_labels(listing, [lists.get(cell) or [cell] for cell in listing.labels])


def _bracketed(cell: str) -> list[str] | None:
    """A list as pandas saves one: `['Dog', 'Speech']`."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if all(isinstance(name, str) for name in literal_eval(cell)):
            return _distinct(literal_eval(cell))
    return None


def _known_parts(names: Iterable[str], known: set[str]) -> Iterator[str]:
    """Among cells like `Dog,Speech`, `Dog, Speech` is two labels if both occur on their own."""
    for name in names:
        parts = _spaced(name)
        yield from parts if known.issuperset(parts) else [name]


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
