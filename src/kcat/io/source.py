"""The one reader of sources, inputs, references and hypotheses."""

from pathlib import Path

from kcat.core.corpus import Corpus, Span
from kcat.core.errors import KcatError
from kcat.io.audio import is_audio
from kcat.io.tables import read_table


def read_source(*paths: Path) -> Corpus:
    parts = [_read(path) for path in paths]
    return Corpus(
        tuple(span for part in parts for span in part.spans),
        ", ".join(map(str, paths)),
        any(part.timed for part in parts),
        any(part.events for part in parts),
    )


def files_of(path: Path) -> list[Path]:
    if path.suffix not in (".tsv", ".csv") and not path.is_dir():
        return [path]
    tables = _tables(path) if path.is_dir() else [path]
    return [*tables, *(recording.path for recording in _read(path).recordings)]


def _tables(folder: Path) -> list[Path]:
    return [p for p in sorted(folder.glob("*.[ct]sv")) if p.name != "dict.tsv"]


def _read(path: Path) -> Corpus:
    if not path.exists():
        raise KcatError(f"{path}: no such file or folder")
    if path.is_dir():
        if len(tables := _tables(path)) > 1:
            raise KcatError(f"{path}: holds several label tables; name the one you mean")
        if tables:
            return read_table(tables[0])
        below = [p.relative_to(path) for p in path.rglob("*") if is_audio(p)]
        root = path.resolve()
        spans = (Span(str(p), root / p, p.parts[0] if p.parent.name else None) for p in below)
        return Corpus(tuple(spans), str(path))
    if is_audio(path):
        return Corpus((Span(str(path), path.resolve()),), str(path))
    if path.suffix in (".h5", ".hdf5"):
        from kcat.io.archive import Archive

        return Archive(path).corpus
    return read_table(path)
