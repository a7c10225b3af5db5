"""The folder of a synthetic corpus: audio, a label table, and a note that it is not real."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kcat.core.corpus import Span
from kcat.corpora.folder import rewriting

log = logging.getLogger(__name__)

_FILES = (
    r"audio/[a-z-]+-\d+\.wav|background\.wav|(labels|dict)\.tsv"
    r"|dictionaries/(metaclasses|indoors)\.tsv"
)


@contextmanager
def synthesising(folder: Path, what: str) -> Iterator[None]:
    text = f"{what}. This data is synthetic: scores on it say nothing about real sound."
    with rewriting(folder, _FILES, note=("SYNTHETIC.md", f"Made by `kcat synth`: {text}\n")):
        yield
    log.info("%s: %s", folder, text)


def clip(folder: Path, label: str, number: int, group: str | None = None) -> Span:
    name = f"audio/{label}-{number:03}.wav"
    return Span(name, folder.resolve() / name, label, group=group)
