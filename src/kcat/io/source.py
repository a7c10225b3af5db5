"""The one reader of sources, inputs, references and hypotheses."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kcat.core.collector import collector_paused
from kcat.core.corpus import Corpus, Span
from kcat.core.errors import KcatError
from kcat.io.audio import duration_of, is_audio
from kcat.io.folder import Folder, add_track, try_listing, warn_of_unread
from kcat.io.labels import kaldi, read_listing
from kcat.io.labels.beside import Neighbours, files_beside, stem_of
from kcat.io.labels.listing import Listing
from kcat.io.labels.spelling import spellings
from kcat.io.labels.text import NotLabels

log = logging.getLogger(__name__)


@dataclass
class _Part:
    """What one argument holds."""

    spans: Sequence[Span]
    timed: bool = False
    events: bool = False


@collector_paused()
def read_source(*paths: Path) -> Corpus:
    """The spans of audio files, folders, label files and feature archives. No audio is opened."""
    parts = [_read(path) for path in dict.fromkeys(paths)]
    spans = [span for part in parts for span in part.spans]
    return Corpus(
        tuple(spelled_alike(_told_apart(spans) if len(parts) > 1 else spans)),
        ", ".join(map(str, paths)),
        any(part.timed for part in parts),
        any(part.events for part in parts),
    )


@collector_paused()
def files_of(path: Path) -> list[Path]:
    """Every file that reading `path` and its audio would open. No span is built or checked."""
    if path.is_dir():
        if (path / kaldi.INDEX).is_file():
            return files_of(path / kaldi.INDEX)
        folder = Folder(path)
        return [folder.table.path, *folder.table.files()] if folder.table else folder.files()
    if not path.is_file():  # a pipe can be read only once
        return [path]
    if is_audio(path):
        beside = map(try_listing, files_beside(path))
        return [path, *(x.path for x in beside if isinstance(x, Listing) and x.names is None)]
    if path.name == kaldi.INDEX:
        return [path, *map(path.with_name, kaldi.PARTS), *read_listing(path).files()]
    if stem_of(path.name) is None:
        return [path]
    listing = read_listing(path)
    return [path, *(listing.files() if listing.names is not None else [_audio_of(path)])]


def _read(path: Path) -> _Part:
    if not path.exists():
        raise KcatError(f"{path}: no such file or folder")
    if path.is_dir():
        return _read_folder(path)
    if is_audio(path):
        return _read_audio(path)
    if stem_of(path.name) is None:
        from kcat.io.archive import Archive
        from kcat.io.hdf5 import is_hdf5

        if is_hdf5(path):
            corpus = Archive(path).corpus
            return _Part(corpus.spans, corpus.timed, corpus.events)
    try:
        return _listed(read_listing(path))
    except NotLabels as error:
        if stem_of(path.name) or not path.is_file():
            raise
        if duration_of(path) is None:
            raise NotLabels(f"{error}; if it is audio, convert it to WAV") from None
        return _read_audio(path)  # with an unusual ending, or none


def _read_folder(path: Path) -> _Part:
    if (path / kaldi.INDEX).is_file():
        return _listed(read_listing(path / kaldi.INDEX))
    folder = Folder(path)
    if folder.table:
        return _listed(folder.table)
    return _Part(folder.spans(), timed=bool(folder.tracks), events=bool(folder.tracks))


def _read_audio(path: Path) -> _Part:
    name, audio, tracks = str(path), path.parent.resolve() / path.name, dict[str, Listing]()
    beside = [try_listing(file) for file in files_beside(path)]
    warn_of_unread([error for error in beside if not isinstance(error, Listing)])
    for listing in beside:
        if isinstance(listing, Listing) and listing.names is None:
            add_track(tracks, name, listing)
    if tracks:
        return _Part(tracks[name].spans_in(name, audio), timed=True, events=True)
    return _Part([Span(name, audio)])


def _listed(listing: Listing) -> _Part:
    if listing.names is not None:
        spans = listing.spans()
        if not listing.timed:
            _warn_of_two_labels(spans)
        return _Part(spans, listing.timed, listing.events)
    audio = _audio_of(listing.path)
    return _Part(listing.spans_in(audio.name, audio), listing.timed, listing.events)


def _warn_of_two_labels(spans: list[Span]) -> None:
    """That is how a table reads whose times are under headings that kcat does not know."""
    first: dict[str, str | None] = {}
    if again := next((s for s in spans if first.setdefault(s.name, s.label) != s.label), None):
        log.warning(
            "%s: a second label for all of %s; if the rows have times, head them 'onset' and "
            "'offset'",
            *(again.where, again.name),
        )


def _audio_of(track: Path) -> Path:
    return track.parent.resolve() / Neighbours.of(track).audio_for(track.name, track)


def _told_apart(spans: list[Span]) -> list[Span]:
    """Where two sources give one name to different files, each is named by its path."""
    first: dict[str, Path] = {}
    shared = {span.name for span in spans if first.setdefault(span.name, span.path) != span.path}
    return [replace(s, name=os.path.relpath(s.path)) if s.name in shared else s for s in spans]


def spelled_alike(spans: list[Span]) -> list[Span]:
    """The spans with one spelling for each class, where labels differ only in case or spaces."""
    classes = spellings([span.label for span in spans], lambda index: spans[index].where)
    changed = {label: name for label, name in classes.items() if name != label}
    return [replace(s, label=changed[s.label]) if s.label in changed else s for s in spans]
