"""Kernel ridge regression, and the embedding that shortens long vectors for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcat.core.arrays import Floats, Ints, product

_CLIP = 1.5
"""Deviations. A few wild values, such as those of an empty band, must not outvote the rest."""
_BLOCK = 2_000
"""Rows whose kernel values are computed at once."""
_MIRRORED = 64
"""Columns of a triangle that are mirrored at once, so that they stay in the cache."""
_JITTER = 1e-4
"""Keeps a system solvable where two centres are the same."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """Scales vectors so that their squared distances are about 1, and shortens them."""

    mean: Floats
    deviation: Floats
    weight: Floats
    basis: Floats
    """Shape (values, rank), in half precision."""

    @classmethod
    def fit(
        cls,
        rows: Floats,
        families: Sequence[Sequence[int]],
        shares: Sequence[float],
        rank: int,
        rng: np.random.Generator,
    ) -> "Embedding":
        """The leading principal components of standardised rows.

        `families` holds the sizes of each one's blocks, and `shares` its part of a distance.
        """
        from scipy.linalg import qr  # numpy's works in double precision

        blocks = np.split(rows.std(axis=0), np.cumsum(np.concatenate(families))[:-1])
        deviation = np.concatenate([block + 0.05 * block.mean() + 1e-4 for block in blocks])
        sizes = [sum(family) for family in families]
        weight = np.sqrt(np.divide(shares, sizes) / 2).repeat(sizes).astype(np.float32)
        scaling = cls(rows.mean(axis=0), deviation, weight, np.empty(0))
        scaled = scaling.scale(rows)
        basis = scaled[rng.permutation(len(rows))[:rank]].T
        for _ in range(2):
            basis = qr(scaled.T @ (scaled @ basis), mode="economic")[0]
        return replace(scaling, basis=basis.astype(np.float16))

    def scale(self, rows: Floats) -> Floats:
        scaled = rows - self.mean
        scaled /= self.deviation
        scaled.clip(-_CLIP, _CLIP, out=scaled)
        scaled *= self.weight
        return scaled

    def __call__(self, rows: Floats) -> Floats:
        return product(self.scale(rows), self._basis)

    @cached_property
    def _basis(self) -> Floats:
        return self.basis.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Ridge:
    """Scores with a Gaussian kernel. A row that is like no training row scores near 0."""

    centres: NDArray[Any]
    """The training rows, in whatever small type they came in."""
    weights: Floats
    """Shape (centres, outputs)."""
    gamma: float
    bias: float
    """Added to the kernel: 1 gives the regression an intercept."""

    def score(self, rows: NDArray[Any]) -> Floats:
        """Shape (rows, outputs)."""
        blocks = (rows[at : at + _BLOCK] for at in range(0, len(rows), _BLOCK))
        return np.concatenate([self.kernel(block) @ self.weights for block in blocks])

    def kernel(self, rows: NDArray[Any]) -> Floats:
        """Shape (rows, centres)."""
        # The squared norms join the product as two more columns, which saves two passes.
        extended = np.ones((len(rows), rows.shape[1] + 2), np.float32)
        extended[:, :-2] = rows
        extended[:, -1] = np.vecdot(extended[:, :-2], extended[:, :-2])
        kernel = product(extended, self._exponents)
        np.exp(kernel, out=kernel)
        if self.bias:
            kernel += self.bias
        return kernel

    @cached_property
    def _exponents(self) -> Floats:
        """The matrix from (row, 1, its squared norm) to −`gamma` times its squared distances."""
        centres = self.centres.astype(np.float32)
        columns = [2 * centres.T, -np.vecdot(centres, centres), np.full(len(centres), -1)]
        return np.asarray(self.gamma * np.vstack(columns, dtype=np.float32), np.float32, "C")


class RidgeFit:
    """A regression, which can also score any row as if a group had been left out of it."""

    def __init__(
        self,
        rows: NDArray[Any],
        targets: Floats,
        *,
        gamma: float,
        ridge: float | Floats,
        bias: float = 0.0,
    ) -> None:
        """A row that has a smaller `ridge` of its own counts for more."""
        from scipy.linalg import lapack

        unfitted = Ridge(rows, np.empty(0), gamma, bias)
        gram = unfitted.kernel(rows)
        gram[np.diag_indices_from(gram)] += ridge
        self._factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
        self.ridge = unfitted
        self.aim_at(targets)

    def aim_at(self, targets: Floats) -> None:
        """Fit the same rows to other targets, at a fraction of the cost."""
        from scipy.linalg import lapack

        weights, _ = lapack.spotrs(self._factor, targets.astype(np.float32))
        self.ridge = replace(self.ridge, weights=np.ascontiguousarray(weights))

    def held_out(self, rows: NDArray[Any], groups: Ints, trained_groups: Ints) -> Floats:
        """Each row's scores without the training rows of its group, in closed form."""
        inverse, weights = self._inverse, self.ridge.weights
        trained = _members(trained_groups)
        scores = np.empty((len(rows), weights.shape[1]), np.float32)
        order = np.argsort(groups, kind="stable")
        for start in range(0, len(rows), _BLOCK):
            block = order[start : start + _BLOCK]
            kernel = self.ridge.kernel(rows[block])
            scores[block] = kernel @ weights
            for group, asked in _members(groups[block]).items():
                if (left_out := trained.get(group)) is not None:
                    near = inverse[left_out]
                    residuals = np.linalg.solve(near[:, left_out], weights[left_out])
                    scores[block[asked]] -= kernel[asked] @ (near.T @ residuals)
        return scores

    @cached_property
    def _inverse(self) -> Floats:
        from scipy.linalg import lapack

        inverse: Floats = lapack.spotri(self._factor)[0].T  # its lower triangle
        for start in range(0, len(inverse), _MIRRORED):
            strip = slice(start, start + _MIRRORED)
            inverse[strip, start:] += np.tril(inverse[start:, strip], -1).T
        return inverse


def _members(groups: Ints) -> dict[int, Ints]:
    """The indices of each group's rows."""
    order = np.argsort(groups, kind="stable")
    names, starts = np.unique(groups[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=True))


def fit_through_centres(
    centres: NDArray[Any],
    rows: NDArray[Any],
    targets: Floats,
    folds: Ints,
    *,
    gamma: float,
    ridge: float,
    bias: float = 0.0,
) -> tuple[Ridge, Floats]:
    """A regression on any number of rows, in linear time, and each one's scores without its fold.

    Only some `centres` have a weight. This is the subset of regressors (Rasmussen and Williams
    2006, section 8.3.1).
    """
    from scipy.linalg import cho_factor, cho_solve

    basis = Ridge(centres, np.empty(0), gamma, bias)

    def products(chosen: Ints) -> tuple[Floats, Floats]:
        gram, moment = np.zeros((len(centres),) * 2), np.zeros((len(centres), targets.shape[1]))
        for block in (chosen[at : at + _BLOCK] for at in range(0, len(chosen), _BLOCK)):
            kernel = basis.kernel(rows[block]).astype(np.float64)
            gram += kernel.T @ kernel
            moment += kernel.T @ targets[block]
        return gram, moment

    def solved(gram: Floats, moment: Floats) -> Ridge:
        return replace(basis, weights=cho_solve(cho_factor(gram), moment).astype(np.float32))

    gram, moment = products(np.arange(len(rows)))
    gram += ridge * basis.kernel(centres)
    gram[np.diag_indices_from(gram)] += _JITTER
    held_out = np.empty(targets.shape, np.float32)
    for members in _members(folds).values():
        own_gram, own_moment = products(members)
        held_out[members] = solved(gram - own_gram, moment - own_moment).score(rows[members])
    return solved(gram, moment), held_out
