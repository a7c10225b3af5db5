"""Grouping sounds that are alike, with no labels: k-means on a summary of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kcat.core import progress
from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import Span
from kcat.data.source import FeatureSource
from kcat.io.archive import Archive
from kcat.learn.kmeans import cluster_sums, kmeans, nearest
from kcat.segment.summary import summary

_SAMPLE = 2_000
"""The clusters are found among so many sounds at most. The others join the nearest."""
_STARTS = 4
_EXCERPTS, _EXCERPT = 10, 300
"""A long sound is summarised from so many excerpts, of so many frames."""


@dataclass(frozen=True)
class Choice:
    """How the number of clusters follows from their mean silhouette."""

    counts: Sequence[int]
    """The numbers to try."""
    distinct: float
    """Where no silhouette reaches this, all sounds are one cluster."""
    slack: float = 0.0
    """A finer clustering wins if it is no more than this share further from 1 than the best."""


@dataclass(frozen=True, eq=False)
class Clusters:
    members: Ints
    """Each sound's cluster. The largest is 0."""
    distances: Floats
    """From each sound to the centre of its cluster."""

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.members)]

    def typical(self, cluster: int, count: int) -> list[int]:
        """The sounds nearest to a cluster's centre."""
        inside = np.flatnonzero(self.members == cluster)
        return [int(at) for at in inside[np.argsort(self.distances[inside], kind="stable")[:count]]]


def summaries(source: FeatureSource) -> Floats:
    """A row for each span of an archived source."""
    assert source.archive
    rows = []
    with progress.task("Summarising", len(source.corpus.spans)) as advance:
        for recording in source.corpus.recordings:
            index = source.archive.find(recording)
            rows += [summary(_frames(source.archive, index, s)).ravel() for s in recording.spans]
            advance(len(recording.spans))
    return np.array(rows, np.float32)


def cluster(
    points: Floats,
    count: int | Choice,
    rng: np.random.Generator,
    *,
    least: int = 1,
) -> Clusters:
    """`count` clusters, or as many as the points bear out.

    Each has at least `least` points unless it is the only one, so there may be fewer than `count`.
    """
    points = points - points.mean(axis=0)
    sample = points[np.sort(rng.permutation(len(points))[:_SAMPLE])]
    if isinstance(count, int):
        centres = _centres(sample, count, least, rng)
    else:
        counts = [n for n in count.counts if n * max(least, 2) <= len(sample)]
        centres = _choose(sample, [_centres(sample, n, least, rng) for n in counts], count)
    sizes = np.bincount(members := nearest(points, centres), minlength=len(centres))
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return Clusters(ranks[members], np.linalg.norm(points - centres[members], axis=1))


def silhouette(distances: Floats, members: Ints) -> float:
    """How much nearer points are to their own cluster than to the next, from -1 to 1."""
    sums, sizes = cluster_sums(distances, members, int(members.max()) + 1)
    if np.count_nonzero(sizes) < 2:
        return 0.0
    home = members, np.arange(len(members))
    within = sums[home] / np.maximum(sizes[members] - 1, 1)
    sums[home] = sums[sizes == 0] = np.inf
    between = (sums / sizes.clip(1)[:, None]).min(axis=0)
    widths = (between - within) / np.maximum(between, within).clip(1e-9)
    return float(np.mean(widths * (sizes[members] > 1)))


def _choose(points: Floats, candidates: Sequence[Floats], choice: Choice) -> Floats:
    squares = np.vecdot(points, points)
    distances = np.sqrt((squares[:, None] + squares - 2 * points @ points.T).clip(0))
    scores = [silhouette(distances, nearest(points, centres)) for centres in candidates]
    if (best := max(scores, default=0)) < choice.distinct:
        return np.array([points.mean(axis=0)])
    enough = best - choice.slack * max(1 - best, 0)
    return max((c for c, s in zip(candidates, scores, strict=True) if s >= enough), key=len)


def _centres(points: Floats, count: int, least: int, rng: np.random.Generator) -> Floats:
    """The tightest of several runs of k-means, less the clusters that are too small."""

    def run() -> tuple[float, Floats]:
        members = kmeans(points, count, rng)
        sums, sizes = cluster_sums(points, members, int(members.max()) + 1)
        centres = sums / sizes[:, None]
        while len(centres) > 1:
            sizes = np.bincount(nearest(points, centres), minlength=len(centres)) * 1.0
            if sizes.min() >= least:
                break
            centres = np.delete(centres, sizes.argmin(), axis=0)
        return float(np.square(points - centres[nearest(points, centres)]).sum()), centres

    return min((run() for _ in range(_STARTS)), key=lambda result: result[0])[1]


def _frames(archive: Archive, index: int, span: Span) -> Floats:
    length = int(archive.lengths[index])
    start, stop = archive.front_end.frames(*span.times, length) if span.times else (0, length)
    if stop - start <= _EXCERPTS * _EXCERPT:
        return archive.read(index, start, stop)
    starts = np.linspace(start, stop - _EXCERPT, _EXCERPTS, dtype=int).tolist()
    return np.concatenate([archive.read(index, at, at + _EXCERPT) for at in starts])
