"""Tables with a header, as TSV or CSV: kcat's own, Kitchen20's, and DCASE's since 2018."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TextIO

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.audio import is_audio
from kcat.io.labels.columns import Columns
from kcat.io.labels.layout import Layout, Number
from kcat.io.labels.listing import Listing
from kcat.io.labels.several import with_lists_split
from kcat.io.labels.sheet import Sheet, defuse, write_rows
from kcat.io.labels.text import Text
from kcat.io.labels.unknown import with_doubts

COLUMNS = {
    "filename": (
        "filename",
        "path",
        "filepath",
        "file",
        "audiofile",
        "audio",
        "recording",
        "fname",
        "audiofilename",
        "slicefilename",
    ),
    "label": (
        *("label", "eventlabel", "scenelabel", "category", "class", "species", "annotation"),
        *("labels", "eventlabels", "event", "sound", "commonname"),
    ),
    "onset": (
        "onset",
        "onsettime",
        "eventonset",
        "start",
        "starttime",
        "begin",
        "begintime",
        "tmin",
    ),
    "offset": ("offset", "offsettime", "eventoffset", "end", "endtime", "stop", "stoptime", "tmax"),
    "duration": ("duration",),
    "group": ("group", "usrid", "identifier", "location", "srcfile", "fsid"),
    "fold": ("fold",),
    "confidence": ("confidence",),
}
"""The keys of the headings that mean each column. Where a table has several, the first wins."""
LISTS = ("labels", "eventlabels")
"""The keys of the headings over several labels in a cell."""
EVALUATION = re.compile(r"test(ing)?|eval(uat(e|ion))?", re.IGNORECASE)
"""What the part of a split is called that nothing may be learned from."""


def sheet_in(text: Text) -> Sheet | None:
    sheet = Sheet.find(text, chain(*COLUMNS.values(), ["annotationid"]))
    if sheet is None:
        return None
    if text.path.suffix.lower() == ".txt" and len(sheet.header) == 1 and sheet.keys != ["filename"]:
        return None  # a README with a heading such as "Audio"
    return sheet


def listing_of(table: Columns) -> Listing | None:
    """None if the table has neither files nor times."""
    found = {name: table.first_of(keys) for name, keys in COLUMNS.items()}
    if found["filename"] and not found["onset"] and {"from", "to"} <= set(table.keys):
        found |= {"onset": "from", "offset": "to"}  # only as a pair, and never in a grammar
    ignored = ["start", "end"] if found["filename"] == "slicefilename" else []
    if ignored:  # UrbanSound8K's say where in the source recording the clip was cut
        found |= {"onset": None, "offset": None}
    if not found["fold"] and _is_split(table):
        found["fold"] = "split"
    placed = found["filename"] or (found["onset"] and (found["offset"] or found["duration"]))
    if not (placed or (found["label"] and _mentions_audio(table, found["label"]))):
        return None
    table.refuse_units({name: COLUMNS[name] for name in ("onset", "offset")})
    if bool(found["onset"]) != bool(found["offset"] or (found["onset"] and found["duration"])):
        missing = "offset" if found["onset"] else "onset"
        raise KcatError(f"{table.where}: the table has times, but no column '{missing}'")
    cells = {name: table.named([key]) if key else None for name, key in found.items()}
    partial = _partial_rows(table)
    listing = Listing(
        table.path,
        table.lines,
        names=cells["filename"],
        labels=cells["label"],
        onsets=cells["onset"],
        offsets=cells["offset"],
        lengths=cells["duration"] if found["onset"] else None,
        groups=cells["group"],
        folds=cells["fold"],
        confidences=cells["confidence"],
        partial=partial,
        events=found["label"] == "eventlabel" or not found["filename"],
    )
    listing.refuse_footer()
    parts = set(cells["fold"] or ()) if found["fold"] == "split" else set()
    if held := set(filter(EVALUATION.fullmatch, parts)):
        listing = listing.noting(
            f"{table.where}: the rows of the split '{min(held)}' are used with all the others; "
            "to hold them out, move them to a table of their own"
        )
    used = [*found.values(), *ignored, None if partial is None else "coverage"]
    listing = with_doubts(listing, table.apart_from(used), table.where)
    return with_lists_split(listing, plural=found["label"] in LISTS)


def _is_split(table: Columns) -> bool:
    """Whether a column `split` puts every row in one of several parts."""
    parts = set(table.named(["split"]) or ()) if table.keys.count("split") == 1 else set()
    return len(parts) > 1 and "" not in parts


def _partial_rows(table: Columns) -> list[bool] | None:
    """None unless a column `coverage` holds only `partial`, `complete` and blanks."""
    if table.keys.count("coverage") != 1:
        return None
    cells = [cell.casefold() for cell in table.column(table.keys.index("coverage"))]
    known = set(cells) <= {"partial", "complete", ""}
    return [cell == "partial" for cell in cells] if known else None


def _mentions_audio(table: Columns, label: str) -> bool:
    """Whether the first row names an audio file. Any text with a known word can get this far."""
    with suppress(KcatError):
        return any(is_audio(Path(cells[0])) for cells in table.apart_from([label]).values())
    return False


def write_tsv(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    write_rows(file, layout.header, map(layout.row, spans))


def write_csv(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    def safe(cells: Iterable[str | None]) -> list[str | None]:
        return [c if c is None or isinstance(c, Number) else defuse(c) for c in cells]

    write_rows(file, safe(layout.header), map(safe, map(layout.row, spans)), ",")
