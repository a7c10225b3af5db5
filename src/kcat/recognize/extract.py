"""Writing archives: of a feed's features, or of a model's scores for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.stream import Chain, through
from kcat.features import catalogue
from kcat.io.archive import Archive, write_archive
from kcat.io.atomic import writing
from kcat.model.base import Model
from kcat.recognize.feed import Feed, Take

_COPY = 1 << 20
"""Values to move at a time from a shard to the archive."""


def extract(feed: Feed, path: Path, model: Model | None = None) -> None:
    """Save the frames or, given a model, the probability of each of its classes in each step.

    Each batch of recordings goes to a shard of bare rows, and the shards are joined.
    """
    classes = model.dictionary.classes if model else ()
    dimension = len(classes) or catalogue.dimension(feed.front_end)
    with writing(path), jobs.scratch(path) as folder:

        def append(take: Take) -> tuple[int, int, int]:
            rows = take.frames
            if model:
                rows = map(model.posteriors, through(Chain(model.prepare(), model.scorer()), rows))
            with (folder / str(take.batch)).open("ab") as shard:
                start = shard.tell()
                size = sum(shard.write(np.ascontiguousarray(b, np.float32).data) for b in rows)
            return take.batch, start, size // (4 * dimension)

        written = feed.map(append, "Extracting features")

        def frames() -> Iterator[Floats]:
            step = _COPY // dimension
            for batch, start, count in _runs([place for _, place in written], 4 * dimension):
                with (folder / str(batch)).open("rb") as shard:
                    shard.seek(start)
                    for left in range(count, 0, -step):
                        values = np.fromfile(shard, np.float32, min(left, step) * dimension)
                        yield values.reshape(-1, dimension)

        write_archive(
            path,
            feed.front_end,
            feed.corpus.with_spans(span for recording, _ in written for span in recording.spans),
            lengths=[count for _, (_, _, count) in written],
            durations=[feed.durations[recording.name] for recording, _ in written],
            dimension=dimension,
            frames=frames(),
            skipped=feed.skipped,
            classes=classes,
            step=model.step if model else 1,
        )


@contextmanager
def archived(feed: Feed, beside: Path | None) -> Iterator[Feed]:
    """The feed from an archive, which is a temporary one unless the feed has its very frames."""
    if feed.archive and feed.archive.front_end == feed.front_end:
        yield feed
        return
    with jobs.scratch(beside) as folder:
        jobs.once(lambda: extract(feed, folder / "features.h5"))
        yield Feed.of_archive(Archive(folder / "features.h5"), feed.corpus)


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
