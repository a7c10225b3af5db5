"""Writing archives: of a source's features, or of a model's scores for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.corpus import Recording
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.features import catalogue
from kcat.io.archive import Archive, ClipConfidences, write_archive
from kcat.io.atomic import writing

R = TypeVar("R")
Store: TypeAlias = Callable[[Floats], object]
"""Takes the next rows of a recording."""

_COPY = 1 << 20
"""Values to move at a time from a shard to the archive."""


def extract(source: FeatureSource, path: Path) -> None:
    """Save the frames of every recording."""

    def copy(recording: RecordingFrames, store: Store) -> None:
        for block in recording.read(lanes=jobs.count()):
            store(block)

    map_to_archive(source, copy, "Extracting features", path)


def map_to_archive(
    source: FeatureSource,
    function: Callable[[RecordingFrames, Store], R],
    what: str,
    path: Path,
    classes: tuple[str, ...] = (),
    step: int = 1,
    clips: Callable[[list[R]], ClipConfidences | None] = lambda results: None,
) -> list[tuple[Recording, R]]:
    """Like `source.map`, and saves the rows that `function` stores for each recording.

    The rows are frames or, with `classes`, their probabilities in each `step` frames. Each batch
    of recordings goes to a shard of bare rows, and the shards are joined at the end. `clips`
    makes the clips' confidences from the results of all recordings, to be saved as well.
    """
    dimension = len(classes) or catalogue.dimension(source.front_end)
    with writing(path), jobs.scratch(path) as folder:

        def append(recording: RecordingFrames) -> tuple[R, tuple[int, int, int]]:
            with (folder / str(recording.batch)).open("ab") as shard:
                start = shard.tell()
                result = function(
                    recording, lambda rows: shard.write(np.ascontiguousarray(rows, np.float32).data)
                )
                return result, (recording.batch, start, (shard.tell() - start) // (4 * dimension))

        done = source.map(append, what)
        recordings, places = [recording for recording, _ in done], [place for _, (_, place) in done]

        def rows() -> Iterator[Floats]:
            most = _COPY // dimension
            for batch, start, count in _runs(places, 4 * dimension):
                with (folder / str(batch)).open("rb") as shard:
                    shard.seek(start)
                    for left in range(count, 0, -most):
                        values = np.fromfile(shard, np.float32, min(left, most) * dimension)
                        yield values.reshape(-1, dimension)

        write_archive(
            path,
            source.front_end,
            source.corpus.with_spans(span for recording in recordings for span in recording.spans),
            lengths=[count for _, _, count in places],
            durations=[source.durations[recording.name] for recording in recordings],
            dimension=dimension,
            frames=rows(),
            skipped=source.skipped,
            classes=classes,
            step=step,
            rates=tuple(source.rates[r.name] for r in recordings if source.rates),
            clips=clips([result for _, (result, _) in done]),
        )
    return [(recording, result) for recording, (result, _) in done]


@contextmanager
def archived(source: FeatureSource, beside: Path | None) -> Iterator[FeatureSource]:
    """The source with its frames in an archive: its own if it has one, or else a temporary one."""
    if source.archive and source.archive.front_end == source.front_end:
        yield source
        return
    with jobs.scratch(beside) as folder:
        jobs.once(lambda: extract(source, folder / "features.h5"))
        yield FeatureSource.of_archive(Archive(folder / "features.h5"), source.corpus)


def _runs(places: list[tuple[int, int, int]], stride: int) -> list[tuple[int, int, int]]:
    """Shard, first byte and frames of each recording, with neighbours joined."""
    runs = places[:1]
    for batch, start, count in places[1:]:
        last_batch, last_start, last_count = runs[-1]
        if (batch, start) == (last_batch, last_start + last_count * stride):
            runs[-1] = batch, last_start, last_count + count
        else:
            runs.append((batch, start, count))
    return runs
