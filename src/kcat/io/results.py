"""Hypotheses and labels on their way out, in any format that kcat writes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import StringIO
from pathlib import Path

from kcat.core.corpus import Corpus, Span
from kcat.core.coverage import with_timed_rest
from kcat.core.errors import KcatError, unknown
from kcat.io.atomic import text_output, write_text
from kcat.io.audio import duration_of
from kcat.io.labels import FORMATS, Writer
from kcat.io.labels.detections import are_detections
from kcat.io.labels.layout import Layout
from kcat.io.outputs import claim, mark_as_results
from kcat.io.tables import found_from, named_from

_WRITERS = {name: format.write for name, format in FORMATS.items() if format.write}


def write_results(
    path: Path | None,
    spans: Iterable[Span],
    *,
    timed: bool,
    events: bool,
    format: str | None = None,
    extra: Sequence[str] = (),
) -> None:
    """Write hypotheses: tables and JSON lines row by row, the other formats at the end.

    `extra` names the trailing columns, whose values each span has in `Span.extra`. A span with
    an onset and no offset announces the start of an event, which only JSON lines show.
    """
    layout = Layout(timed or events, events, ["confidence"], extra)
    format = format_for(path, format)
    if path and not FORMATS[format].track:
        spans = found_from(path, spans)
    _write(path, spans, layout, format)


def write_table(path: Path | None, spans: Iterable[Span], layout: Layout) -> None:
    """Rows with any columns, in the format that the name suggests."""
    _write(path, spans, layout, format_for(path, None))


def write_corpus(path: Path | None, corpus: Corpus, *, format: str | None = None) -> None:
    """Write a source again. Where its audio is at hand, a new table leads to that audio."""
    format = format_for(path, format)
    if path and not FORMATS[format].track and any(r.path.exists() for r in corpus.recordings):
        corpus = named_from(path, corpus)
    if path and are_detections(corpus.spans):
        mark_as_results(path)
    _write(path, corpus.spans, Layout.of(corpus), format)


def format_for(path: Path | None, name: str | None) -> str:
    """The format that was asked for, or else the one that the output's name suggests."""
    if name is None:
        # Any text may be called .txt, so that ending does not ask for Audacity's format.
        file = path.name.lower() if path else ""
        endings = {name: FORMATS[name].ending.lower() for name in _WRITERS}
        return next(
            (n for n, end in endings.items() if end != ".txt" and file.endswith(end)), "tsv"
        )
    if name.lower() not in _WRITERS:
        raise unknown("format", name, _WRITERS)
    return name.lower()


def _write(path: Path | None, spans: Iterable[Span], layout: Layout, format: str) -> None:
    if format != "jsonl":
        spans = (span for span in spans if span.onset is None or span.offset is not None)
    if FORMATS[format].track:
        _write_tracks(path, spans, layout, format)
    else:
        with text_output(path) as file:
            _WRITERS[format](file, spans, layout)


def _write_tracks(path: Path | None, spans: Iterable[Span], layout: Layout, format: str) -> None:
    """One file for one recording, and a folder of them for several."""
    recordings: dict[str, list[Span]] = {}
    for span in spans:
        recordings.setdefault(span.name, []).append(span)
        if len(recordings) > 1 and (path is None or (path.exists() and not path.is_dir())):
            raise KcatError(f"{format} holds one recording in a file; name a folder with -o")
    recordings = {name: _timed(rows) for name, rows in recordings.items()}
    if path is None or (len(recordings) < 2 and not path.is_dir()):
        write_text(path, _text(_WRITERS[format], next(iter(recordings.values()), []), layout))
        return
    files: dict[Path, list[Span]] = {}
    for name, rows in recordings.items():
        file = _track_of(path, name, format)
        if file in files:
            raise KcatError(f"{file}: would hold both {files[file][0].name} and {name}")
        files[file] = rows
    claim(files, path)
    for file, rows in files.items():
        write_text(file, _text(_WRITERS[format], rows, layout))


def claim_tracks(path: Path | None, corpus: Corpus, format: str) -> None:
    """Refuse before work starts a folder in which these recordings' tracks may not be written."""
    if path and path.is_dir() and FORMATS[format].track:
        claim((_track_of(path, recording.name, format) for recording in corpus.recordings), path)


def _track_of(folder: Path, name: str, format: str) -> Path:
    # The audio's own extension stays in the name, so that reading gives that name back.
    below = Path(*(part for part in Path(name).parts if part not in (Path(name).anchor, "..")))
    return folder / f"{below}{FORMATS[format].ending}"


def _timed(spans: list[Span]) -> list[Span]:
    """A track has no way to label a whole clip, or the rest of it, but with times."""
    if not (whole := next((span for span in spans if span.label and not span.times), None)):
        return spans
    if (seconds := duration_of(whole.path)) is None:
        raise KcatError(f"{whole.where}: this format needs the length of {whole.name}: no audio")
    return [
        replace(span, onset=0.0, offset=seconds) if span.label and not span.times else span
        for span in with_timed_rest(spans, seconds)
    ]


def _text(write: Writer, spans: list[Span], layout: Layout) -> str:
    write(text := StringIO(), spans, layout)
    return text.getvalue()
