"""The one reader of sources, inputs, references and hypotheses."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from kcat.core.collector import collector_paused
from kcat.core.corpus import Corpus, Span, relabelled
from kcat.core.errors import KcatError, some
from kcat.io.audio import duration_of, is_audio
from kcat.io.datasets import DataSet
from kcat.io.files import relative_name
from kcat.io.folder import Folder, add_track, doubt_of, warn_of_unread
from kcat.io.labels import kaldi, label_studio, read_listing, try_listing
from kcat.io.labels.beside import Neighbours, files_beside, stem_of
from kcat.io.labels.detections import detections_in, holds_detections
from kcat.io.labels.listing import Listing
from kcat.io.labels.spelling import spellings
from kcat.io.labels.text import NotLabels
from kcat.io.locate import in_given_folder
from kcat.io.tables import dictionary_in

log = logging.getLogger(__name__)

Purpose: TypeAlias = Literal["labels", "audio", "results"]
"""What a source is read for. Labels that allow two readings are an error, unless only the audio is
wanted. kcat's results that lie with audio are passed over, unless results are wanted."""


@dataclass
class _Part:
    """What one argument holds."""

    spans: Sequence[Span]
    timed: bool = False
    events: bool = False
    doubt: str = ""
    """Why its labels may be misread. The spans then have none."""


@collector_paused()
def read_source(*paths: Path, purpose: Purpose = "labels") -> Corpus:
    """The spans of audio files, folders, label files and feature archives."""
    parts = [_read(path, purpose) for path in dict.fromkeys(paths)]
    for doubt in filter(None, (part.doubt for part in parts)):
        if purpose != "audio":
            raise KcatError(doubt)
        log.warning("going on without labels: %s", doubt)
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
        if known := DataSet.at(path):
            parts = [file for part in known.training for file in files_of(part)]
            return [*parts, *known.evaluation, *filter(None, [dictionary_in(path)])]
        return Folder(path).files()
    if not path.is_file():  # a pipe can be read only once
        return [path]
    if is_audio(path):
        return [path, *(track.path for track in _tracks_of(path, detections=False)[0])]
    if path.name == kaldi.INDEX:
        return [path, *map(path.with_name, kaldi.PARTS), *read_listing(path).files()]
    if stem_of(path.name) is None and not label_studio.is_export(path):
        return [path]
    listing = read_listing(path)
    return [path, *(listing.files() if listing.names is not None else [_audio_of(path)])]


def _read(path: Path, purpose: Purpose) -> _Part:
    detections = purpose == "results"
    if not path.exists():
        raise KcatError(f"{path}: no such file or folder")
    if path.is_dir():
        return _read_folder(path, purpose)
    if is_audio(path):
        return _read_audio(path, detections)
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
        return _read_audio(path, detections)  # with an unusual ending, or none


def _read_folder(path: Path, purpose: Purpose) -> _Part:
    if (path / kaldi.INDEX).is_file():
        return _listed(read_listing(path / kaldi.INDEX))
    if purpose != "results" and (known := DataSet.at(path)):
        return _read_data_set(path, known, purpose)
    folder = Folder(path, detections=purpose == "results")
    if spans := folder.birdnet_spans(beside_audio=purpose != "audio"):
        return _Part(_with_given_audio(spans), timed=True, events=True)
    if folder.table:
        part = _listed(folder.table)
        return part if part.doubt else _doubted(part, folder.doubt_of_table(part.spans))
    spans, doubt = folder.spans_and_doubt()
    if doubt:
        return _Part(folder.clips(), doubt=doubt)
    if folder.tracks:
        return _Part(_with_given_audio(spans), timed=True, events=True)
    return _Part(spans)


def _read_data_set(top: Path, known: DataSet, purpose: Purpose) -> _Part:
    known.announce(top)
    parts = {path: _read(path, purpose) for path in known.training}
    absent = [p for p, part in parts.items() if not any(s.path.exists() for s in part.spans)]
    if 0 < len(absent) < len(parts):
        log.warning("no audio, and so no use, of %s", some(map(str, absent)))
        parts = {path: part for path, part in parts.items() if path not in absent}
    spans = known.of_downloads([span for part in parts.values() for span in part.spans])
    if len(known.training) > 1:  # each table has names of its own
        names = {path: relative_name(path, top.resolve()) for path in {s.path for s in spans}}
        spans = [replace(span, name=names[span.path]) for span in spans]
    return _Part(
        spans,
        any(part.timed for part in parts.values()),
        any(part.events for part in parts.values()),
        next(filter(None, (part.doubt for part in parts.values())), ""),
    )


def _with_given_audio(spans: list[Span]) -> list[Span]:
    """The spans of tracks, with any audio that is not beside them from the folder given for it."""
    paths = {span.name: span.path for span in spans}
    stems = {name: name.rpartition(".")[0] for name, path in paths.items() if not path.exists()}
    if not (stems and (found := in_given_folder(list(stems.values())))):
        return spans
    moved = {name: found.files[stem] for name, stem in stems.items() if stem in found.files}
    return [
        replace(span, name=stems[span.name] + Path(file).suffix, path=found.folder / file)
        if (file := moved.get(span.name))
        else span
        for span in spans
    ]


def _read_audio(path: Path, detections: bool) -> _Part:
    name, audio, tracks = str(path), path.parent.resolve() / path.name, dict[str, Listing]()
    beside, unread = _tracks_of(path, detections)
    warn_of_unread(unread)
    for track in beside:
        add_track(tracks, name, track)
    if not tracks:
        return _Part([Span(name, audio)])
    return _doubted(_Part(tracks[name].spans_in(name, audio), True, True), tracks[name].doubt)


def _tracks_of(audio: Path, detections: bool) -> tuple[list[Listing], list[NotLabels]]:
    """The tracks beside a file, and why other files that are named like them are none."""
    tracks, unread = [], []
    for listing in map(try_listing, files_beside(audio)):
        if not isinstance(listing, Listing):
            unread.append(listing)
        elif listing.names is None and not detections and holds_detections(listing):
            unread.append(detections_in(listing))
        elif listing.names is None:
            tracks.append(listing)
    return tracks, unread


def _listed(listing: Listing) -> _Part:
    if listing.names is not None:
        spans, doubt = listing.spans(), listing.doubt
    else:
        audio = _audio_of(listing.path)
        spans = _with_given_audio(listing.spans_in(audio.name, audio))
        doubt = doubt_of(listing, alone=not spans[0].path.exists())
    listing.announce()
    return _doubted(_Part(spans, listing.timed, listing.events), doubt)


def _doubted(part: _Part, doubt: str) -> _Part:
    """The part without its labels, if there is a doubt about them."""
    if not doubt:
        return part
    return replace(part, spans=[replace(span, label=None) for span in part.spans], doubt=doubt)


def _audio_of(track: Path) -> Path:
    return track.parent.resolve() / Neighbours.of(track).audio_for(track.name, track)


def _told_apart(spans: list[Span]) -> list[Span]:
    """Where two sources give one name to different files, each is named by its path."""
    first: dict[str, Path] = {}
    shared = {span.name for span in spans if first.setdefault(span.name, span.path) != span.path}
    return [replace(s, name=relative_name(s.path)) if s.name in shared else s for s in spans]


def spelled_alike(spans: list[Span]) -> list[Span]:
    """The spans with one spelling for each class, where labels differ only in case or spaces."""
    classes = spellings([span.label for span in spans], lambda index: spans[index].where)
    return relabelled(spans, {label: name for label, name in classes.items() if name != label})
