"""What `kcat info` prints: one fact a line, then any tables."""

from contextlib import suppress
from pathlib import Path

from kcat.core.dictionary import Dictionary
from kcat.core.frontend import FrontEnd
from kcat.features.transform import Transform
from kcat.io import archive, hdf5
from kcat.io.archive import Archive
from kcat.io.audio import is_audio, probe
from kcat.io.check import check_audio
from kcat.io.grammar import read_grammar
from kcat.io.labels.text import NotLabels
from kcat.io.source import read_source
from kcat.io.tables import read_dictionary
from kcat.model.files import FILTERS, TRANSFORM, load_filters, load_model, load_transform
from kcat.report.classes import class_tables
from kcat.report.table import Table, render, visible

Description = tuple[dict[str, str], list[Table]]


def describe(path: Path) -> str:
    if hdf5.is_hdf5(path):
        kind = hdf5.kind_of(path)
        facts, tables = _KINDS.get(kind, _model)(path)
        facts = {"kind": kind} | facts
    else:
        facts, tables = _text(path)
    lines = "".join(visible(f"{k}: {v}") + "\n" for k, v in ({"file": str(path)} | facts).items())
    return "\n".join([lines, render(tables)]) if tables else lines


def _model(path: Path) -> Description:
    model = load_model(path)
    words = model.dictionary
    facts = {"system": model.system, "classes": str(len(words.classes))}
    facts |= _front_end(model.front_end) | model.facts()
    if transform := getattr(model, "transform", None):
        facts |= _transform_facts(transform)
    return facts, [_entries(words)]


def _entries(words: Dictionary) -> Table:
    columns = words.variants, words.labels, [f"{s:g}" for s in words.min_durations]
    return Table(["variant", "label", "min_duration"], list(zip(*columns, strict=True)))


def _transform(path: Path) -> Description:
    transform = load_transform(path)
    return _front_end(transform.front_end) | _transform_facts(transform), []


def _filters(path: Path) -> Description:
    filters = load_filters(path)
    facts = {"step": f"{filters.step * filters.front_end.period:.3f} s"}
    facts |= filters.encoder.facts() if filters.encoder else {}
    rows = [[title, str(len(images))] for title, images in filters.images()]
    return _front_end(filters.front_end) | facts, [Table(["bank", "filters"], rows)]


def _archive(path: Path) -> Description:
    own = Archive(path, hdf5.kind_of(path))
    facts = _front_end(own.front_end) | {
        "recordings": str(len(own.ids)),
        "seconds": f"{own.durations.sum():.1f}",
        "rows": f"{own.lengths.sum()} of {own.dimension} values",
    }
    facts |= {f"left out ({number})": why for number, why in enumerate(own.skipped, 1)}
    if not own.corpus.labels:
        return facts, []
    return facts, class_tables(own.corpus, dict(zip(own.ids, own.durations.tolist(), strict=True)))


def _text(path: Path) -> Description:
    try:
        return _source(path)
    except NotLabels:
        for read in (_dictionary, _grammar) if path.is_file() else ():
            with suppress(NotLabels):
                return read(path)
        raise


def _dictionary(path: Path) -> Description:
    words = read_dictionary(path)
    return {"kind": "dictionary", "classes": str(len(words.classes))}, [_entries(words)]


def _grammar(path: Path) -> Description:
    rows = [
        [first, str(sum(weight > 0 for weight in own.values()))]
        for first, own in read_grammar(path).successors.items()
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


def _transform_facts(transform: Transform) -> dict[str, str]:
    rows, columns = transform.unmixing.shape
    return {
        "transform": f"{transform.method}{transform.context}, {columns} to {rows} dimensions",
        "variance kept": f"{transform.kept:.1%}",
    }


_KINDS = {
    archive.FEATURES: _archive,
    archive.SCORES: _archive,
    TRANSFORM: _transform,
    FILTERS: _filters,
}
