"""The results of BirdNET-Analyzer: Raven tables, CSV, and Audacity tracks with a confidence."""

import re
from collections.abc import Iterable
from dataclasses import replace

from kcat.io.labels import audacity, raven
from kcat.io.labels.beside import BIRDNET
from kcat.io.labels.columns import Columns
from kcat.io.labels.listing import Listing
from kcat.io.labels.table import listing_of
from kcat.io.labels.text import Text
from kcat.io.locate import local_names

_NOTHING = ["nocall"]
"""The label of the row that stands in for a recording with no detection."""
_TRACK_ROW = re.compile(r"[^\t]+\t[^\t]+\t[^\t]+?(?:,[ \xa0]|_)([^\t]+)\t([01][.,]\d+)")
"""Times, the scientific and the common name, and the confidence."""


def is_result(name: str) -> bool:
    """Whether a file is named as the result for one recording."""
    return name.lower().endswith(tuple(map(str.lower, BIRDNET)))


def in_one_form(names: Iterable[str]) -> list[str]:
    """One result for each recording, as BirdNET can write each in several forms."""
    chosen: dict[str, str] = {}
    listed = list(names)
    for ending in BIRDNET:
        for name in listed:
            if name.lower().endswith(ending.lower()):
                chosen.setdefault(name[: -len(ending)], name)
    return sorted(chosen.values())


def read(text: Text) -> Listing | None:
    """The Raven and Audacity forms."""
    named = is_result(text.path.name)
    if (named or "Species Code" in text.first) and (listing := raven.read(text, keep_names=named)):
        return listing.without_events(_NOTHING)
    if not _TRACK_ROW.fullmatch(text.first) or not (listing := audacity.read(text)):
        return None
    rows = [_TRACK_ROW.fullmatch(text.lines[int(line) - 1].strip()) for line in listing.lines]
    if not named and not all(row and len(row[2]) == 6 for row in rows):
        return None  # somebody's own track, with a fourth column
    labels = [row[1] if row else own for row, own in zip(rows, listing.labels or (), strict=True)]
    return replace(listing, labels=labels, confidences=[row[2] if row else "" for row in rows])


def from_table(table: Columns) -> Listing | None:
    """The CSV form. Its older versions do not name the recording."""
    if not {"scientificname", "commonname", "confidence"} <= set(table.keys):
        return None
    if (listing := listing_of(table)) is None or not listing.timed:
        return listing
    pairs = zip(listing.labels or (), table.named(["scientificname"]) or (), strict=True)
    names = local_names(set(listing.names or ()), table.path.parent)
    return replace(
        listing,
        names=[names[name] for name in listing.names] if listing.names else None,
        labels=[common or scientific for common, scientific in pairs],
        events=True,
        doubt_if_alone="",
    ).without_events(_NOTHING)
