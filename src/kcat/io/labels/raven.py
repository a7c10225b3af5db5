"""Raven's selection tables."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TextIO

from kcat.core.corpus import Span
from kcat.core.errors import KcatError, some
from kcat.io.labels.beside import stem_of
from kcat.io.labels.layout import Layout
from kcat.io.labels.listing import Listing
from kcat.io.labels.sheet import Sheet, write_rows
from kcat.io.labels.text import Text
from kcat.io.labels.times import write_time
from kcat.io.locate import local_names

_REQUIRED = {"selection", "begintime", "endtime"}
_NOT_LABELS = {
    *_REQUIRED,
    *("view", "channel", "beginfile", "endfile", "beginpath", "endpath"),
    *("confidence", "group", "fold"),
}
_LABELS = ("annotation", "label", "species", "commonname", "class", "calltype")
_HEADER = [
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin File", "Annotation"),
]


def read(text: Text, *, keep_names: bool = False) -> Listing | None:
    """A table that is named after its one recording is a track, unless `keep_names` is set."""
    sheet = Sheet.find(text, _REQUIRED)
    if sheet is None or not _REQUIRED.issubset(sheet.keys):
        return None
    sheet.lone_quotes = True
    listing = Listing(
        text.path,
        sheet.lines,
        labels=_labels(sheet),
        onsets=sheet.named(["begintime"]),
        offsets=sheet.named(["endtime"]),
        groups=sheet.named(["group"]),
        folds=sheet.named(["fold"]),
        confidences=sheet.named(["confidence"]),
        events=True,
    )
    files = sheet.named(["beginpath", "beginfile"])
    columns = [sheet.named([key]) or [] for key in ("selection", "begintime", "endtime")]
    selections = list(zip(*columns, files or [""] * len(sheet.lines), strict=True))
    if files:
        _name_recordings(listing, sheet, files, keep_names)
    elif len(set(selections)) > len(set(columns[0])):
        listing.doubt_if_alone = (
            f"{sheet.where}: selection numbers repeat, as in joined tables of several recordings; "
            "add the columns 'Begin File' and 'File Offset (s)', or put the table beside its one "
            "recording"
        )
    return listing.keeping(_distinct(selections, listing.labels or [""] * len(selections)))


def _distinct(selections: Sequence[Hashable], labels: Sequence[str]) -> list[int]:
    """The rows to keep. A selection has one for each view and channel, not all with its label."""
    labelled = {selection for selection, label in zip(selections, labels, strict=True) if label}
    rows: dict[tuple[Hashable, str], int] = {}
    for row, (selection, label) in enumerate(zip(selections, labels, strict=True)):
        if label or selection not in labelled:
            rows.setdefault((selection, label), row)
    return list(rows.values())


def _labels(sheet: Sheet) -> list[str] | None:
    """A column with a usual name, or else the only one that Raven did not measure."""
    added = {
        key: heading
        for key, heading in zip(sheet.keys, sheet.header, strict=True)
        if key and key not in _NOT_LABELS and "(" not in heading and any(sheet.named([key]) or ())
    }
    usual = [key for key in _LABELS if key in added]
    if len(added) > 1 and not usual:
        raise KcatError(
            f"{sheet.where}: the label could be {some(added.values())}; "
            "call its column 'Annotation'"
        )
    return sheet.named(usual or added or _LABELS)


def _name_recordings(listing: Listing, sheet: Sheet, written: Sequence[str], always: bool) -> None:
    """A table can span a sequence of files, with times that run on from one to the next."""
    found = local_names(set(written), listing.path.parent)
    if starts := sheet.named(["fileoffset"]):
        times = zip(*listing.times(), strict=True)
        listing.lengths = ["" if on is None or off is None else str(off - on) for on, off in times]
        if "," in "".join(starts):
            listing.lengths = [length.replace(".", ",") for length in listing.lengths]
        listing.onsets, listing.offsets = starts, None
    elif len(found) > 1:
        raise KcatError(f"{sheet.where}: several files, but no column 'File Offset (s)'")
    first = Path(found[written[0]])
    if always or len(found) > 1 or stem_of(listing.path.name) not in (first.name, first.stem):
        listing.names = [found[name] for name in written]


def write(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    """Selections from 0 to 22,050 Hz: kcat's events have no frequency range."""
    timed = ((span, span.times) for span in spans if span.times)
    rows = (
        [
            *(number, "Spectrogram 1", 1, *map(write_time, times), "0.0", "22050.0"),
            *(Path(span.name).name, span.label, *layout.details(span)),
        ]
        for number, (span, times) in enumerate(timed, 1)
    )
    write_rows(file, [*_HEADER, *map(str.title, layout.fields), *layout.extra], rows)
