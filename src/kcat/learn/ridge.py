"""Kernel ridge regression on the leading principal components of long vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats, Ints

_RANK = 400
_GAMMA, _RIDGE = 0.7, 0.05
_CLIP = 1.5
"""Deviations. A few wild values, such as those of an empty band, must not outvote the rest."""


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
        rng: np.random.Generator,
    ) -> "Embedding":
        """`families` holds the sizes of each one's blocks, and `shares` its part of a distance."""
        blocks = np.split(rows.std(axis=0), np.cumsum(np.concatenate(families))[:-1])
        deviation = np.concatenate([block + 0.05 * block.mean() + 1e-4 for block in blocks])
        sizes = [sum(family) for family in families]
        weight = np.sqrt(np.divide(shares, sizes) / 2).repeat(sizes).astype(np.float32)
        scaling = cls(rows.mean(axis=0), deviation, weight, np.empty(0))
        scaled = scaling.scale(rows)
        basis = scaled[rng.permutation(len(rows))[:_RANK]].T
        for _ in range(2):
            basis = np.linalg.qr(scaled.T @ (scaled @ basis))[0]
        return replace(scaling, basis=basis.astype(np.float16))

    def scale(self, rows: Floats) -> Floats:
        scaled = rows - self.mean
        scaled /= self.deviation
        np.clip(scaled, -_CLIP, _CLIP, out=scaled)
        scaled *= self.weight
        return scaled

    def __call__(self, rows: Floats) -> Floats:
        return self.scale(rows) @ self._basis

    @cached_property
    def _basis(self) -> Floats:
        return self.basis.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Ridge:
    embedding: Embedding
    centres: Floats
    """The embedded training rows, in half precision."""
    weights: Floats
    """Shape (centres, classes)."""

    @classmethod
    def fit(
        cls, embedding: Embedding, rows: Floats, targets: Floats, groups: Ints
    ) -> tuple["Ridge", Floats]:
        """Also gives each row's scores as they would be had its group been left out."""
        from scipy.linalg import lapack, solve

        centres = embedding(rows).astype(np.float16)
        gram = _kernel(centres.astype(np.float64), centres.astype(np.float64))
        gram[np.diag_indices_from(gram)] += _RIDGE
        factor, _ = lapack.dpotrf(gram.T, overwrite_a=True)
        weights, _ = lapack.dpotrs(factor, targets)
        inverse, _ = lapack.dpotri(factor, overwrite_c=True)  # its upper triangle
        held_out, order = targets.copy(), np.argsort(groups, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            held_out[members] -= solve(
                inverse[np.ix_(members, members)], weights[members], assume_a="pos"
            )
        return cls(embedding, centres, weights.astype(np.float32)), held_out

    def score(self, rows: Floats) -> Floats:
        """Shape (rows, classes). A row that is like no training row scores near 0 for all."""
        return _kernel(self.embedding(rows), self._centres, self._norms) @ self.weights

    @cached_property
    def _centres(self) -> Floats:
        return self.centres.astype(np.float32)

    @cached_property
    def _norms(self) -> Floats:
        return np.asarray(np.vecdot(self._centres, self._centres))


def _kernel(rows: Floats, centres: Floats, norms: Floats | None = None) -> Floats:
    """A Gaussian kernel, plus 1 for the intercept."""
    kernel = 2 * rows @ centres.T
    kernel -= np.vecdot(rows, rows)[:, None]
    kernel -= np.vecdot(centres, centres) if norms is None else norms
    kernel *= _GAMMA
    np.exp(kernel, out=kernel)
    kernel += 1
    return kernel
