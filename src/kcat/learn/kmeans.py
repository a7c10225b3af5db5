"""k-means, seeded by k-means++."""

import numpy as np

from kcat.core.arrays import Floats, Ints


def kmeans(points: Floats, count: int, rng: np.random.Generator, *, rounds: int = 20) -> Ints:
    """Each point's cluster, numbered with no gaps. Too few distinct points give fewer clusters."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    centres = _seeds(points, count, rng)
    members = np.full(len(points), -1)
    for _ in range(rounds):
        before, members = members, nearest(points, centres)
        sums, sizes = cluster_sums(points, members, len(centres))
        if np.count_nonzero(before != members) <= len(points) // 200:
            break
        centres = sums[sizes > 0] / sizes[sizes > 0, None]
    renumbered: Ints = (np.cumsum(sizes > 0) - 1)[members]
    return renumbered


def nearest(points: Floats, centres: Floats) -> Ints:
    closeness = np.dot(centres, points.T)
    closeness -= 0.5 * np.vecdot(centres, centres)[:, None]
    # This is argmax, which numpy itself does several times slower over so few values.
    countdown = np.arange(len(centres), 0, -1).astype(np.min_scalar_type(len(centres)))
    best: Ints = ((closeness == closeness.max(axis=0)) * countdown[:, None]).max(axis=0)
    return len(centres) - best.astype(np.intp)


def cluster_sums(points: Floats, members: Ints, count: int) -> tuple[Floats, Floats]:
    """The sum of each cluster's points, and their number."""
    belongs = (np.arange(count)[:, None] == members).astype(points.dtype)
    return belongs @ points, belongs.sum(axis=1)


def _seeds(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    chosen, distances = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < count:
        offsets = points - points[chosen[-1]]
        distances = np.minimum(distances, np.vecdot(offsets, offsets))
        if (cumulative := np.cumsum(distances))[-1] < 1e-12:
            break
        chosen.append(int(np.searchsorted(cumulative, rng.random() * cumulative[-1])))
    return points[chosen]
