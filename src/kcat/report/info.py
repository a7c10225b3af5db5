"""What `kcat info` prints: one fact a line, then any tables."""

from contextlib import suppress
from pathlib import Path

from kcat.core.dictionary import Dictionary
from kcat.core.frontend import FrontEnd
from kcat.io import archive, hdf5, vectors
from kcat.io.archive import Archive
from kcat.io.audio import is_audio, probe
from kcat.io.check import check_audio
from kcat.io.grammar import read_grammar
from kcat.io.labels.text import NotLabels
from kcat.io.source import read_source
from kcat.io.tables import read_dictionary
from kcat.report.classes import class_tables
from kcat.report.table import Table, render, visible
from kcat.systems.base import Model
from kcat.systems.registry import load_learned

Description = tuple[dict[str, str], list[Table]]


def describe(path: Path) -> str:
    if hdf5.is_hdf5(path):
        kind = hdf5.kind_of(path)
        readers = {archive.FEATURES: _archive, archive.SCORES: _archive, "embeddings": _embeddings}
        facts, tables = readers.get(kind, _learned)(path)
        facts = {"kind": kind} | facts
    else:
        facts, tables = _text(path)
    lines = "".join(visible(f"{k}: {v}") + "\n" for k, v in ({"file": str(path)} | facts).items())
    return "\n".join([lines, render(tables)]) if tables else lines


def _embeddings(path: Path) -> Description:
    count, dimension = hdf5.load(path, [vectors.KIND], "embeddings").vectors.shape
    return {"vectors": str(count), "dimension": str(dimension)}, []


def _learned(path: Path) -> Description:
    learned = load_learned(path)
    facts = _front_end(learned.front_end) | learned.facts()
    if not isinstance(learned, Model):
        rows = [[images.title, str(len(images.filters))] for images in learned.filter_images()]
        return facts, [Table(["bank", "filters"], rows)]
    events = "events, and several classes in a clip" if learned.tagging else "events"
    about = {
        "system": learned.system,
        "classes": str(len(learned.dictionary.classes)),
        "recognises": "scenes: it names a class at all times" if learned.scenes else events,
    }
    return about | facts, [_entries(learned.dictionary)]


def _entries(dictionary: Dictionary) -> Table:
    columns = dictionary.variants, dictionary.labels, [f"{s:g}" for s in dictionary.min_durations]
    return Table(["variant", "label", "min_duration"], list(zip(*columns, strict=True)))


def _archive(path: Path) -> Description:
    stored = Archive(path, hdf5.kind_of(path))
    facts = _front_end(stored.front_end) | {
        "recordings": str(len(stored.ids)),
        "seconds": f"{stored.durations.sum():.1f}",
        "rows": f"{stored.lengths.sum()} of {stored.dimension} values",
    }
    facts |= {f"left out ({number})": why for number, why in enumerate(stored.skipped, 1)}
    if not stored.corpus.labels:
        return facts, []
    return facts, class_tables(
        stored.corpus, dict(zip(stored.ids, stored.durations.tolist(), strict=True))
    )


def _text(path: Path) -> Description:
    try:
        return _source(path)
    except NotLabels:
        for read in (_dictionary, _grammar) if path.is_file() else ():
            with suppress(NotLabels):
                return read(path)
        raise


def _dictionary(path: Path) -> Description:
    dictionary = read_dictionary(path)
    return {"kind": "dictionary", "classes": str(len(dictionary.classes))}, [_entries(dictionary)]


def _grammar(path: Path) -> Description:
    rows = [
        [first, str(sum(weight > 0 for weight in weights.values()))]
        for first, weights in read_grammar(path).successors.items()
    ]
    return {"kind": "grammar"}, [Table(["after", "classes that may follow"], rows)]


def _source(path: Path) -> Description:
    corpus = read_source(path)
    facts = {"kind": "timed labels" if corpus.timed else "clips"}
    if is_audio(path):
        audio = probe(path)
        facts = {"kind": "audio", "rate": f"{audio.rate} Hz", "channels": str(audio.channels)}
    facts["recordings"] = str(len(corpus.recordings))
    for name in "group", "fold":
        if values := {getattr(span, name) for span in corpus.spans} - {None}:
            facts[f"{name}s"] = str(len(values))
    if not any(recording.path.exists() for recording in corpus.recordings):
        return facts | {"audio": "not found", "classes": ", ".join(corpus.labels)}, []
    corpus, durations, _ = check_audio(corpus)
    facts["seconds"] = f"{sum(durations.values()):.1f}"
    return facts, class_tables(corpus, durations) if corpus.labels else []


def _front_end(front_end: FrontEnd) -> dict[str, str]:
    return {
        "features": front_end.features,
        "rate": f"{front_end.rate} Hz",
        "frames": f"{front_end.frame:.4g} s, {front_end.window}, every {front_end.shift:.4g} s",
        "mel bands": str(front_end.bands),
        "channel": "the mean of all" if front_end.channel is None else str(front_end.channel),
    }
