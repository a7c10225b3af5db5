"""Array types, and the few numerical kernels that several layers need."""

from functools import cache, lru_cache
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
    return rows.take(np.arange(-before, len(rows) + after), axis=0, mode="clip")


def moving_mean(rows: Floats, reach: int) -> Floats:
    """The mean of each row with the `reach` rows on either side, the edges repeated."""
    sums = np.cumsum(pad_rows(rows, reach + 1, reach), axis=0, dtype=np.float64)
    width = 2 * reach + 1
    return ((sums[width:] - sums[:-width]) / width).astype(rows.dtype)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def rectified(values: Floats) -> Floats:
    """The same array, with its negative values set to 0."""
    # Against a row of zeros, numpy is four times as fast as against one zero.
    return np.maximum(values, np.zeros(values.shape[-1], values.dtype), out=values)


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`. A few go one by one, or BLAS would spend its time repacking the matrix."""
    return np.asarray((rows[:, None] @ matrix)[:, 0] if len(rows) <= 4 else rows @ matrix)


def trailing(pick: np.ufunc, rows: Floats, width: int) -> Floats:
    """`np.maximum` or `np.minimum` over each row and those before it, `width` in all."""
    return over_runs(pick, pad_rows(rows, width - 1, 0), width)


def over_runs(pick: np.ufunc, rows: Floats, width: int) -> Floats:
    """The same over each run of `width` rows, which leaves `width` − 1 rows fewer."""
    if len(rows) == width:
        return np.asarray(pick.reduce(rows, keepdims=True))
    covered = 1
    while covered < width:
        shift = min(covered, width - covered)
        rows, covered = pick(rows[shift:], rows[:-shift]), covered + shift
    return rows


def strided(values: Floats, shape: tuple[int, ...], strides: tuple[int, ...]) -> Floats:
    """A view of a contiguous array, with strides in values. It is checked, and quick to make."""
    return np.ndarray(shape, values.dtype, values, 0, [values.itemsize * s for s in strides])


@lru_cache(256)
def mean_weights(count: int) -> Floats:
    """A product with these takes a mean, in a fraction of the time of `mean`."""
    return np.full(count, 1 / count, np.float32)


@cache
def averager(size: int, parts: int) -> Floats:
    """The matrix, shape (size, parts), that averages neighbouring values."""
    members = np.eye(parts, dtype=np.float32)[np.arange(size) * parts // size]
    return np.asarray(members / members.sum(axis=0))


@cache
def dct(size: int, count: int) -> Floats:
    """The first `count` functions of the orthonormal DCT-II, shape (size, count)."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(count)))
    basis /= np.linalg.norm(basis, axis=0)
    return np.asarray(basis, np.float32)


def joined(parts: Ints, gap: float) -> Ints:
    """Join the ranges, shape (ranges, 2), that are less than `gap` frames apart."""
    bridged = np.flatnonzero(parts[1:, 0] - parts[:-1, 1] < gap)
    return np.delete(parts, [2 * bridged + 1, 2 * bridged + 2]).reshape(-1, 2)


def below_best(scores: Floats, most: float) -> Floats:
    """Log scores less the best along the last axis, and never more than `most` below it."""
    return np.asarray(np.maximum(scores - scores.max(axis=-1, keepdims=True), -most))
