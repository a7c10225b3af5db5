"""The folder of a synthetic corpus: audio, a label table, and a note that it is not real."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kcat.core.corpus import Span
from kcat.core.names import SYNTHETIC_NOTE
from kcat.corpora.folder import require_replaceable, rewriting
from kcat.io.atomic import write_text

log = logging.getLogger(__name__)


@contextmanager
def synthesising(folder: Path, what: str, names: Iterable[str]) -> Iterator[Path]:
    """Yields the folder in which to write `labels.tsv` and the files with these names."""
    text = f"{what}. This data is synthetic: scores on it say nothing about real sound."
    require_replaceable(folder, "synthetic", ["labels.tsv", *names, SYNTHETIC_NOTE])
    with rewriting(folder, "synthetic") as staging:
        write_text(staging / SYNTHETIC_NOTE, f"Made by `kcat synth`: {text}\n")
        yield staging
    log.info("%s: %s", folder, text)


def clip_name(label: str, number: int) -> str:
    return f"audio/{label}-{number:03}.wav"


def clip(folder: Path, label: str, number: int, group: str | None = None) -> Span:
    name = clip_name(label, number)
    return Span(name, folder.resolve() / name, label, group=group)
