"""Label formats. A new one is a module here and a line in `FORMATS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, TypeAlias

from kcat.core.corpus import Span
from kcat.io.labels import (
    audacity,
    audioset,
    birdnet,
    companions,
    dcase,
    fewshot,
    jsonl,
    kaldi,
    label_studio,
    raven,
    table,
    textgrid,
)
from kcat.io.labels.layout import Layout
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import NotLabels, Text

Writer: TypeAlias = Callable[[TextIO, Iterable[Span], Layout], None]


@dataclass(frozen=True)
class Format:
    read: Callable[[Text], Listing | None]
    """Returns None for a file in another format."""
    write: Writer | None = None
    ending: str = ""
    track: bool = False
    """A file holds one recording."""


_TABLES = (
    *(label_studio.from_table, audioset.from_table, fewshot.from_table, birdnet.from_table),
    table.listing_of,
)
"""The readers of a table with a header. The last takes any that the others do not know."""


def _read_table(text: Text) -> Listing | None:
    if (sheet := table.sheet_in(text)) is None:
        return None
    return next(filter(None, (read(sheet) for read in _TABLES)), None)


FORMATS = {
    "label-studio": Format(label_studio.read),
    "textgrid": Format(textgrid.read, textgrid.write, ".TextGrid", track=True),
    "kaldi": Format(kaldi.read),
    "jsonl": Format(jsonl.read, jsonl.write, ".jsonl"),
    "birdnet": Format(birdnet.read),
    "raven": Format(raven.read, raven.write, ".selections.txt", track=True),
    "tsv": Format(_read_table, table.write_tsv, ".tsv"),
    "csv": Format(_read_table, table.write_csv, ".csv"),
    "audacity": Format(audacity.read, audacity.write, ".txt", track=True),
    "dcase": Format(dcase.read),
}
"""In the order in which they get to claim a file."""


def read_listing(path: Path) -> Listing:
    return companions.completed(_read_alone(path), _read_alone)


def try_listing(path: Path) -> Listing | NotLabels:
    """A file that nobody named may be anything. A fault in a label file still is an error."""
    try:
        return read_listing(path)
    except NotLabels as error:
        return error


def _read_alone(path: Path) -> Listing:
    text = Text(path)
    for format in FORMATS.values():
        if listing := format.read(text):
            return listing
    if not text.first:
        raise NotLabels(f"{path}: the file is empty")
    raise NotLabels(
        f"{path}: no column is called 'filename', and it is not audio, nor a label file of "
        f"Audacity, Raven, Praat or DCASE; it starts with {text.first[:60]!r}"
    )
