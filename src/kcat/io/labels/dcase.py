"""DCASE and TUT lists without a header, whose rows start with an audio file."""

from pathlib import Path

from kcat.io.audio import is_audio
from kcat.io.labels.listing import Listing
from kcat.io.labels.several import with_lists_split
from kcat.io.labels.sheet import DELIMITERS, Sheet, split
from kcat.io.labels.text import Text
from kcat.io.labels.times import is_time


def read(text: Text) -> Listing | None:
    """`file [scene] onset offset [label]` for events; `file [label [location]]` for clips."""
    starts = {delimiter: split(text.first, delimiter)[:1] for delimiter in DELIMITERS}
    fitting = [d for d, start in starts.items() if start and is_audio(Path(start[0]))]
    if not fitting:
        return None
    # The first row may be a lone filename, which fits any delimiter.
    whole = "".join(text.lines)
    sheet = Sheet(text, next((d for d in fitting if d in whole), fitting[0]))
    column = sheet.column
    listing = Listing(text.path, sheet.lines, names=column(0), headless=True)
    at = next((at for at in (1, 2) if _has_times(column(at), column(at + 1))), None)
    if at is None:
        listing.labels, listing.groups = column(1) if sheet.width > 1 else None, column(2)
        listing.refuse_footer()
        return with_lists_split(listing, plural=False)
    listing.onsets, listing.offsets, listing.labels = column(at), column(at + 1), column(at + 2)
    if at == 1:
        listing.confidences = column(4)
    else:
        listing.groups = column(6)
    # Scene results give times too: one row for each file, from its start.
    whole_clips = len(set(column(0))) == len(sheet.lines) and set(column(at)) <= {"0", "0.0"}
    listing.events = not whole_clips
    listing.refuse_footer()
    return listing


def _has_times(onsets: list[str], offsets: list[str]) -> bool:
    return any(is_time(on) and is_time(off) for on, off in zip(onsets, offsets, strict=True))
