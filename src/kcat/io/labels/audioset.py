"""AudioSet's tables: the labels of its ten-second segments, and its timed ("strong") labels."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kcat.core.errors import KcatError
from kcat.io.labels.columns import Columns
from kcat.io.labels.listing import Listing
from kcat.io.labels.several import with_lists_split
from kcat.io.labels.sheet import split
from kcat.io.labels.text import Text
from kcat.io.locate import Alias

_SEGMENT = re.compile(r"([\w-]{11})_\d+")
"""A video, and the millisecond at which the segment starts."""
_DOWNLOAD = re.compile(r"([\w-]{11})(?:[_-][\d._-]+)?\.\w+")
_CLASS_NAMES = {"class_labels_indices.csv": ",", "mid_to_display_name.tsv": "\t"}
"""The lists whose last two columns are a class's id and its name, with their delimiters."""


def from_table(table: Columns) -> Listing | None:
    if {"ytid", "positivelabels"} <= set(table.keys):
        # Its times say where in the video the segment was cut, and the audio is that segment.
        names = videos = table.named(["ytid"]) or []
        listing = Listing(table.path, table.lines, names, _labels(table, "positivelabels"))
        listing = with_lists_split(replace(listing, groups=videos), plural=True)
        lists = list(_CLASS_NAMES)
    elif {"segmentid", "starttime", "endtime", "label"} <= set(table.keys):
        names = table.named(["segmentid"]) or []
        if not (names and (_SEGMENT.fullmatch(names[0]) or _SEGMENT.fullmatch(names[-1]))):
            return None
        videos = [name.rpartition("_")[0] for name in names]
        listing, lists = _timed(table, names, videos), list(reversed(_CLASS_NAMES))
    else:
        return None
    return _with_class_names(replace(listing, alias=_alias(videos, names)), lists)


def _labels(table: Columns, key: str) -> list[str]:
    labels = table.named([key]) or []
    if "" in labels:
        line = table.lines[labels.index("")]
        raise KcatError(f"{table.path}:{line}: the row has no label; delete totals and notes")
    return labels


def _timed(table: Columns, names: list[str], videos: list[str]) -> Listing:
    labels = _labels(table, "label")
    onsets, offsets = table.named(["starttime"]), table.named(["endtime"])
    listing = Listing(
        table.path, table.lines, names, labels, onsets, offsets, groups=videos, events=True
    )
    if not (present := table.named(["present"])):
        return listing
    # The framed table judges a few classes in a few frames. One that is absent leaves all others.
    labels = [a if b.upper() == "PRESENT" else "" for a, b in zip(labels, present, strict=True)]
    return replace(listing, labels=labels, partial=[True] * len(names)).without_events([""])


def _alias(videos: Sequence[str], names: Sequence[str]) -> Alias:
    """Download scripts put a `Y` before a video's id, or the segment's times after it."""
    segments: dict[str, str | None] = {}
    for video, name in set(zip(videos, names, strict=True)):
        segments[video] = None if video in segments else name

    def segment_of(file: str) -> str | None:
        forms = map(_DOWNLOAD.fullmatch, (file, file.removeprefix("Y")))
        return next((segments[form[1]] for form in forms if form and form[1] in segments), None)

    return segment_of


def _with_class_names(listing: Listing, lists: Sequence[str]) -> Listing:
    """Ids such as `/m/09x0r` become names, if one of the set's lists lies beside the table."""
    for path in map(listing.path.with_name, lists):
        if path.is_file():
            rows = (split(line, _CLASS_NAMES[path.name]) for _, line in Text(path).numbered())
            names = {row[-2]: row[-1] for row in rows if len(row) > 1}
            labels = [names.get(label, label) for label in listing.labels or ()]
            return replace(listing, labels=labels, companions=(path,))
    return listing
