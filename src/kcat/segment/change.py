"""Metric-based segmentation (Kraft 2005, 3.3.3): a border is where the distribution changes.

Gaussians are diagonal, as a short note has too few frames to fill a covariance matrix.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kcat.core.arrays import Floats, dct

Detector = Callable[[Floats, float], Iterator[int]]
"""From rows and a threshold to the rows, in order, at which something new starts."""

DISTANCE, PENALTY = 15.0, 1.0
"""The default thresholds of `kl_changes` and `bic_changes`."""
_STEPS = 10
"""Frames are averaged until a typical sound is about this many rows, whatever its length."""
_CEPSTRA = 4
_FLOOR = 1.0
"""Added to each variance, in squared dB: less than this is no change that one would hear."""
_WINDOW = 3
"""Rows on each side of a KL border, and the fewest on each side of a BIC border."""
_GROWTH, _LONGEST = 8, 100
"""Rows by which BIC's window grows, and beyond which it slides, so that time stays linear."""


def changes(bands: Floats, scale: float, detector: Detector, threshold: float) -> list[int]:
    """The frames at which something new starts, among sounds of about `scale` frames."""
    count = bands.shape[1]
    frames = (bands - bands.mean()) @ (dct(count, _CEPSTRA) / np.sqrt(count))
    step = max(1, round(scale / _STEPS))
    rows = frames[: len(frames) // step * step].reshape(-1, step, _CEPSTRA).mean(axis=1)
    if len(rows) < 2 * _WINDOW:
        return []
    found = [row * step for row in detector(rows, threshold)]
    if step == 1:
        return found
    # A row is coarse, so each border moves to the best frame of the rows around it.
    ratios = (likelihood_ratios(frames[at - 2 * step : at + 2 * step], step) for at in found)
    return sorted({at - step + int(r.argmax()) for at, r in zip(found, ratios, strict=True)})


def kl_distances(rows: Floats, window: int) -> Floats:
    """Equation 3.10 between the windows that meet at each row from `window` to n - `window`."""
    windows = sliding_window_view(rows, window, axis=0)
    means, variances = windows.mean(axis=2), windows.var(axis=2) + _FLOOR
    left, right = variances[:-window], variances[window:]
    shift = (means[:-window] - means[window:]) ** 2
    return np.asarray(((left + shift) / right + (right + shift) / left - 2).sum(axis=1) / 4)


def kl_changes(rows: Floats, threshold: float) -> Iterator[int]:
    """Where the distance exceeds the threshold, and all others within a window."""
    distances = kl_distances(rows, _WINDOW)
    near = sliding_window_view(np.pad(distances, _WINDOW - 1), 2 * _WINDOW - 1)
    peaks = (near.argmax(axis=1) == _WINDOW - 1) & (distances > threshold)
    yield from (np.flatnonzero(peaks) + _WINDOW).tolist()


def likelihood_ratios(rows: Floats, least: int) -> Floats:
    """R of equation 3.12, for a change at each row from `least` to n - `least`."""
    sums = np.cumsum([rows, rows**2], axis=1)
    sizes, whole = np.arange(least, len(rows) - least + 1), sums[:, -1:]

    def spread(sums: Floats, counts: Floats) -> Floats:
        mean, square = sums / counts[:, None]
        return np.asarray(counts * np.log(square - mean**2 + _FLOOR).sum(axis=1))

    left, count = sums[:, sizes - 1], np.array([len(rows)], float)
    return spread(whole, count) - spread(left, sizes * 1.0) - spread(whole - left, count - sizes)


def bic_scores(rows: Floats, least: int, penalty: float) -> Floats:
    """Equation 3.13, but with R halved, as R is twice the log-likelihood ratio."""
    cost = penalty * 2 * rows.shape[1] * math.log(len(rows))  # one more mean and variance
    scores: Floats = (likelihood_ratios(rows, least) - cost) / 2
    return scores


def bic_changes(rows: Floats, penalty: float) -> Iterator[int]:
    """Grow a window until two Gaussians explain it better than one, and start again from there."""
    start, stop = 0, _GROWTH
    while start + 2 * _WINDOW <= len(rows):
        scores = bic_scores(rows[start:stop], _WINDOW, penalty)
        best, ended = int(scores.argmax()), stop >= len(rows)
        # A maximum at the window's end may only be the slope towards a later one.
        if scores[best] > 0 and (ended or best < len(scores) - 1):
            yield (start := start + _WINDOW + best)
            stop = start + _GROWTH
        elif ended:
            return
        else:
            stop += _GROWTH
            start = max(start, stop - _LONGEST)
