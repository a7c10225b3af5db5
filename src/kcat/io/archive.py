"""Feature archives: the frames of whole recordings in one matrix, and the source's own rows."""

import math
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import Corpus, Recording, Span
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.names import NameIndex
from kcat.io import hdf5
from kcat.io.files import relative_name

FEATURES, SCORES = "features", "scores"
_BLOCK = 8192
_CHECKED_ROWS = 64
"""The rows under one checksum. It is a part of the file format."""


@dataclass(frozen=True)
class _Rows:
    """A corpus in columns. An absent text is empty and an absent time is NaN."""

    ids: tuple[str, ...]
    labels: tuple[str, ...]
    groups: tuple[str, ...]
    folds: tuple[str, ...]
    onsets: tuple[float, ...]
    offsets: tuple[float, ...]
    timed: bool
    events: bool


@dataclass(frozen=True)
class ClipConfidences:
    """What a decoding of clips made of each: one entry or row for each clip, or given span."""

    recordings: Ints
    """Its recording's place in `ids`."""
    times: Floats
    """Shape (clips, 2): onset and offset, which are NaN for a whole recording."""
    confidences: Floats
    """Shape (clips, classes)."""


@dataclass(frozen=True)
class _Index:
    front_end: FrontEnd
    ids: tuple[str, ...]
    paths: tuple[str, ...]
    """The audio, relative to the archive's folder."""
    offsets: Ints
    """Recording i has the frames from offsets[i] to offsets[i + 1]."""
    durations: Floats
    rows: _Rows
    skipped: tuple[str, ...] = ()
    """Why each recording that was left out was bad."""
    skipped_paths: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """The columns of an archive of scores."""
    step: int = 1
    """The front end's frames in each of its rows."""
    checksums: Ints | None = None
    """The CRC-32 of each `_CHECKED_ROWS` rows of frames. HDF5 has checksums only for chunked data,
    which takes ten times as long to open for one short read."""
    rates: tuple[int, ...] = ()
    """The sample rate of each recording's audio, where it is known."""
    clips: ClipConfidences | None = None


class Archive:
    """An archive on disk. Frames are read when asked for, by any number of processes."""

    def __init__(self, path: Path, kind: str = FEATURES) -> None:
        self.path, self._folder = path, str(path.resolve().parent)
        self._identity = _identity(path.stat()) if path.is_file() else None
        with hdf5.opened(path) as file:
            kinds, wanted = [hdf5.Kind(kind, _Index)], f"an archive of {kind}"
            self._index = index = hdf5.read(path, file, kinds, wanted, skip=["frames"])
            self.dimension: int = file["frames"].shape[1]
            self._address: int | None = file["frames"].id.get_offset()
        self.front_end, self.ids, self.skipped = index.front_end, index.ids, index.skipped
        self.durations, self.lengths = index.durations, np.diff(index.offsets)
        self.rates, self.clips, self._kind = index.rates, index.clips, kind
        self.classes, self.period = index.classes, index.step * index.front_end.period

    def read(self, index: int, start: int = 0, stop: int | None = None) -> Floats:
        """Frames `start` to `stop` of one recording, shape (frames, dimension)."""
        first, last, _ = slice(start, stop).indices(int(self.lengths[index]))
        begin = int(self._index.offsets[index])
        block, skipped = divmod(begin + first, _CHECKED_ROWS)
        row = block * _CHECKED_ROWS
        count = math.ceil((begin + last - row) / _CHECKED_ROWS) * _CHECKED_ROWS
        count = min(count, int(self._index.offsets[-1]) - row)
        # Each read opens the file anew, as jobs must not share a handle.
        with self.path.open("rb") as raw:
            if self._address is None:  # repacked in chunks by another tool
                with h5py.File(raw) as file:
                    frames: Floats = file["frames"][row : row + count]
            else:
                frames = np.empty((count, self.dimension), "<f4")
                raw.seek(self._address + 4 * row * self.dimension)
                raw.readinto(frames.data)
            if _identity(os.fstat(raw.fileno())) != self._identity:
                raise KcatError(f"{self.path}: it was replaced or changed while in use")
        if count and (stored := self._index.checksums) is not None:
            found = _checksums(frames)
            if found != stored[block : block + len(found)].tolist():
                raise hdf5.damaged(self.path, f"the frames of {self.ids[index]} fail a checksum")
        return frames[skipped : skipped + last - first]

    def blocks(self, index: int) -> Iterator[Floats]:
        for start in range(0, self.lengths[index], _BLOCK):
            yield self.read(index, start, start + _BLOCK)

    @cached_property
    def corpus(self) -> Corpus:
        """The source that the archive was made from."""
        rows, paths = self._index.rows, dict(zip(self.ids, self._paths, strict=True))
        times = ([None if math.isnan(t) else t for t in ts] for ts in (rows.onsets, rows.offsets))
        spans = (
            Span(name, paths[name], label or None, onset, offset, group or None, fold or None)
            for name, label, group, fold, onset, offset in zip(
                rows.ids, rows.labels, rows.groups, rows.folds, *times, strict=True
            )
        )
        return Corpus(tuple(spans), str(self.path), rows.timed, rows.events)

    def find(self, recording: Recording) -> int:
        """The index of a recording: the same file, or else, where files have moved, its name."""
        for path in str(recording.path), None:  # resolving links costs more, so it comes second
            if (index := self._by_path.get(path or os.path.realpath(recording.path))) is not None:
                return index
        name = self._by_name.find(recording.name)
        index = None if name is None else self._by_id[name]
        if index is None or (recording.path.exists() and self._paths[index].exists()):
            where = recording.spans[0].where
            raise KcatError(f"{where}: {self.path} has no {self._kind} for {recording.name}")
        return index

    def was_skipped(self, recording: Recording) -> bool:
        """Whether this file was left out as unreadable."""
        return bool(self.skipped) and os.path.realpath(recording.path) in self._skipped_paths

    @cached_property
    def _skipped_paths(self) -> set[str]:
        return {str(self._absolute(path)) for path in self._index.skipped_paths}

    def _absolute(self, path: str) -> Path:
        return Path(os.path.normpath(os.path.join(self._folder, path)))  # noqa: PTH118

    @cached_property
    def _paths(self) -> list[Path]:
        return list(map(self._absolute, self._index.paths))

    @cached_property
    def _by_path(self) -> dict[str, int]:
        return {str(path): index for index, path in enumerate(self._paths)}

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.ids)}

    @cached_property
    def _by_name(self) -> NameIndex:
        return NameIndex(self.ids, str(self.path))


def _checksums(frames: Floats, row: int = 0, carried: int = 0) -> list[int]:
    """Of each block that these frames reach into, if the first of them is `row` of the matrix.

    `carried` is the checksum of the first block's earlier rows.
    """
    head = _CHECKED_ROWS - row % _CHECKED_ROWS
    rest = (frames[at : at + _CHECKED_ROWS] for at in range(head, len(frames), _CHECKED_ROWS))
    return [zlib.crc32(frames[:head].data, carried), *(zlib.crc32(block.data) for block in rest)]


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def write_archive(
    path: Path,
    front_end: FrontEnd,
    corpus: Corpus,
    *,
    lengths: list[int],
    durations: list[float],
    dimension: int,
    frames: Iterable[Floats],
    skipped: Mapping[Path, str],
    classes: tuple[str, ...] = (),
    step: int = 1,
    rates: tuple[int, ...] = (),
    clips: ClipConfidences | None = None,
) -> None:
    """Write the frames of `corpus.recordings`, which come in order, in blocks of any size."""
    spans, folder = corpus.spans, path.resolve().parent

    def relative(audio: Path) -> str:
        return relative_name(os.path.realpath(audio), folder)

    index = _Index(
        front_end,
        ids=tuple(recording.name for recording in corpus.recordings),
        paths=tuple(relative(recording.path) for recording in corpus.recordings),
        offsets=np.cumsum([0, *lengths]),
        durations=np.array(durations),
        rows=_Rows(
            ids=tuple(span.name for span in spans),
            labels=tuple(span.label or "" for span in spans),
            groups=tuple(span.group or "" for span in spans),
            folds=tuple(span.fold or "" for span in spans),
            onsets=tuple(math.nan if span.onset is None else span.onset for span in spans),
            offsets=tuple(math.nan if span.offset is None else span.offset for span in spans),
            timed=corpus.timed,
            events=corpus.events,
        ),
        skipped=tuple(skipped.values()),
        skipped_paths=tuple(map(relative, skipped)),
        classes=classes,
        step=step,
        rates=rates,
        clips=clips,
    )
    with hdf5.create(path, SCORES if classes else FEATURES) as file:
        matrix, row = file.create_dataset("frames", (sum(lengths), dimension), "<f4"), 0
        checksums: list[int] = []
        for block in filter(len, frames):
            matrix[row : row + len(block)] = block = np.ascontiguousarray(block, "<f4")
            carried = checksums.pop() if row % _CHECKED_ROWS else 0
            checksums += _checksums(block, row, carried)
            row += len(block)
        hdf5.put(file, replace(index, checksums=np.array(checksums, np.uint32)), _Index)
