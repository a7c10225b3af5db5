"""Label formats. A new one is a module here and a line in `FORMATS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, TypeAlias

from kcat.core.corpus import Span
from kcat.io.labels import audacity, dcase, jsonl, kaldi, raven, table, textgrid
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


FORMATS = {
    "textgrid": Format(textgrid.read, textgrid.write, ".TextGrid", track=True),
    "kaldi": Format(kaldi.read),
    "jsonl": Format(jsonl.read, jsonl.write, ".jsonl"),
    "raven": Format(raven.read, raven.write, ".selections.txt", track=True),
    "tsv": Format(table.read, table.write_tsv, ".tsv"),
    "csv": Format(table.read, table.write_csv, ".csv"),
    "audacity": Format(audacity.read, audacity.write, ".txt", track=True),
    "dcase": Format(dcase.read),
}
"""In the order in which they get to claim a file."""


def read_listing(path: Path) -> Listing:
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
