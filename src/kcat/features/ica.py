"""PCA whitening and FastICA (Kraft, section 3.1.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.moments import principal_axes

_BLOCK = 16_384
"""Frames at a time, so that each pass over them stays in the cache."""


def _logcosh(y: Floats) -> tuple[Floats, Floats]:
    g = np.tanh(y, out=y)
    return g, y.shape[-1] - np.vecdot(g, g)


def _gauss(y: Floats) -> tuple[Floats, Floats]:
    bell = np.exp(np.maximum(-0.5 * y * y, -40))
    g = y * bell
    return g, bell.sum(axis=-1) - np.vecdot(g, y)


def _kurtosis(y: Floats) -> tuple[Floats, Floats]:
    return y * y * y, 3 * np.vecdot(y, y)


CONTRASTS: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "logcosh": _logcosh,
    "gauss": _gauss,
    "kurtosis": _kurtosis,
}
"""From projections, shape (units, frames), to the contrast's derivative and the sum of its next."""


@dataclass(frozen=True, eq=False)
class Rotation:
    matrix: Floats
    """Orthonormal, with one independent component in each row."""
    rounds: int
    """The most that any component took."""
    unsettled: int
    """Components that had not converged by then."""


def pca_whitener(covariance: Floats, dimensions: int, share: float | None) -> tuple[Floats, float]:
    """Rows that whiten, and the share of the variance that they keep.

    They are `dimensions` many, or just enough for `share`, or as many as the data has.
    """
    variances, axes = principal_axes(covariance)
    if not len(variances):
        return np.zeros((1, len(covariance))), 1.0
    kept = np.cumsum(variances) / variances.sum()
    count = min(dimensions if share is None else int(np.searchsorted(kept, share)) + 1, len(kept))
    return axes[:count] / np.sqrt(variances[:count, None]), float(kept[count - 1])


def fast_ica(
    white: Floats,
    rng: np.random.Generator,
    *,
    contrast: str = "logcosh",
    symmetric: bool = False,
    rounds: int = 200,
    tolerance: float = 1e-4,
) -> Rotation:
    """Rotate white frames, shape (frames, dimensions), to be as far from Gaussian as can be."""
    size = white.shape[1]
    blocks = [white[at : at + _BLOCK].T.copy() for at in range(0, len(white), _BLOCK)]
    start = rng.standard_normal((size, size))
    found, longest, unsettled = np.empty((0, size)), 0, 0
    for units in [start] if symmetric else start[:, None]:
        units, change, taken = _orthonormal(units, found), np.ones(1), 0
        while change.max() >= tolerance and taken < rounds:
            improved = _orthonormal(_newton_step(units, blocks, contrast), found)
            change = np.abs(np.abs(np.vecdot(improved, units)) - 1)
            units, taken = improved, taken + 1
        found = np.vstack([found, units])
        longest, unsettled = max(longest, taken), unsettled + int((change >= tolerance).sum())
    return Rotation(found, longest, unsettled)


def _newton_step(units: Floats, blocks: list[Floats], contrast: str) -> Floats:
    step, single = np.zeros_like(units), units.astype(np.float32)
    for block in blocks:
        g, slope = CONTRASTS[contrast](single @ block)
        step += g @ block.T - slope[:, None] * units
    return step


def _orthonormal(units: Floats, found: Floats) -> Floats:
    """The orthonormal rows nearest to `units` that are orthogonal to those already `found`."""
    left, _, right = np.linalg.svd(units - units @ found.T @ found, full_matrices=False)
    nearest: Floats = left @ right
    return nearest
