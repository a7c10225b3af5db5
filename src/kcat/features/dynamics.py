"""How a feature moves. Each function looks `reach` frames either way, and repeats the edges."""

import numpy as np

from kcat.core.arrays import Floats, moving_mean, pad_rows


def delta(rows: Floats, reach: int) -> Floats:
    """The slope, in units a frame, of a straight line fitted around each frame."""
    padded, count = pad_rows(rows, reach, reach), len(rows)
    slope = np.zeros_like(rows)
    for k in range(1, reach + 1):
        slope += k * (padded[reach + k :][:count] - padded[reach - k :][:count])
    return slope / (reach * (reach + 1) * (2 * reach + 1) // 3)


def variance(rows: Floats, reach: int) -> Floats:
    exact = rows.astype(np.float64)
    spread = moving_mean(exact**2, reach) - moving_mean(exact, reach) ** 2
    return spread.clip(0).astype(np.float32)


def log_deviation(rows: Floats, reach: int) -> Floats:
    """Nearer to a Gaussian than the variance is."""
    return np.asarray(0.5 * np.log(variance(rows, reach) + 1e-4))


def less_mean(rows: Floats, reach: int) -> Floats:
    """Mean normalisation, which takes a microphone's colour out of a logarithmic feature."""
    return rows - moving_mean(rows, reach)


def stack(rows: Floats, context: int) -> Floats:
    """Each frame amid its neighbours, oldest first: shape (frames, context × values)."""
    padded = pad_rows(rows, context // 2, (context - 1) // 2)
    return np.hstack([padded[at : at + len(rows)] for at in range(context)])
