"""Nearest neighbours among the means and deviations of windows (Peltonen et al., section 4)."""

import numpy as np

from kcat.core.arrays import Floats, Ints


def summarise(frames: Floats, window: int) -> Floats:
    """Mean and deviation of each `window` frames, shape (windows, 2 × values).

    The last window may be short.
    """
    starts = np.arange(0, len(frames), window)
    sizes = np.diff(starts, append=len(frames))
    means = np.add.reduceat(frames, starts, dtype=np.float64) / sizes[:, None]
    offsets = frames - means.repeat(sizes, axis=0)
    deviations = np.sqrt(np.add.reduceat(offsets * offsets, starts) / sizes[:, None])
    return np.hstack([means, deviations]).astype(np.float32)


def neighbours(queries: Floats, points: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` points nearest to each query, in any order, and their squared distances."""
    count, step = min(count, len(points)), max(1, 2_000_000 // len(points))
    norms = 0.5 * np.vecdot(points, points)
    found = []
    for start in range(0, len(queries), step):
        remoteness = norms - queries[start : start + step] @ points.T
        if count == 1:
            found.append(remoteness.argmin(axis=1)[:, None])
        else:
            found.append(np.argpartition(remoteness, count - 1, axis=1)[:, :count].copy())
    indices = np.concatenate(found)
    offsets = points[indices] - queries[:, None]
    return indices, np.vecdot(offsets, offsets)
