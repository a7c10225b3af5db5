"""Array types, and the few numerical kernels that several layers need."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def softmax(scores: Floats) -> Floats:
    """Log scores to probabilities, along the last axis."""
    weights: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def runs(mask: Bools) -> Ints:
    """Start and stop of each stretch of true values, shape (stretches, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def pad_rows(rows: Floats, before: int, after: int) -> Floats:
    """Repeat the first and the last row."""
    return rows[np.clip(np.arange(-before, len(rows) + after), 0, len(rows) - 1)]


def moving_mean(rows: Floats, reach: int) -> Floats:
    """The mean of each row with the `reach` rows on either side, the edges repeated."""
    sums = np.cumsum(pad_rows(rows, reach + 1, reach), axis=0, dtype=np.float64)
    width = 2 * reach + 1
    return ((sums[width:] - sums[:-width]) / width).astype(rows.dtype)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))
