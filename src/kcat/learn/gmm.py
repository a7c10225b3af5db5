"""Mixtures of diagonal Gaussians, one for each state, and their EM training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kcat.core.arrays import Floats, Ints

_BLOCK = 200_000
"""Densities at a time, so that they stay in the cache."""
_NEGLIGIBLE = -50.0
"""The log of a share too small to matter. Far below it, floats turn denormal and slow."""


@dataclass(frozen=True, eq=False)
class Statistics:
    """What EM needs to know of some frames. They add."""

    sums: Floats
    """For each Gaussian, the weighted sums of 1, of each value and of each square."""
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.sums + other.sums, self.log_likelihood + other.log_likelihood)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """State s has the Gaussians from offsets[s] to offsets[s + 1], with weights that sum to 1."""

    offsets: Ints
    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def join(cls, parts: Sequence["Mixtures"]) -> "Mixtures":
        """The states of all parts, in order."""
        return cls(
            np.cumsum([0, *(size for part in parts for size in part.sizes)]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.means for part in parts]),
            np.concatenate([part.variances for part in parts]),
        )

    @classmethod
    def of_clusters(cls, frames: Floats, members: Ints, variance_floor: Floats) -> "Mixtures":
        """One state, with a Gaussian for each cluster."""
        belongs = np.arange(members.max() + 1)[:, None] == members
        sums = belongs.astype(np.float64) @ expand(frames).astype(np.float64)
        return cls(np.array([0, len(sums)]), sums[:, 0] / len(frames), *_fit(sums, variance_floor))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def select(self, start: int, stop: int) -> "Mixtures":
        rows = slice(self.offsets[start], self.offsets[stop])
        offsets = self.offsets[start : stop + 1] - self.offsets[start]
        return Mixtures(offsets, self.weights[rows], self.means[rows], self.variances[rows])

    def score(self, expanded: Floats) -> Floats:
        """The log-likelihood of `expand`ed frames in each state, shape (frames, states)."""
        scores = np.empty((len(expanded), len(self.sizes)), np.float32)
        step = max(64, _BLOCK // len(self.weights))
        for start in range(0, len(expanded), step):
            block = expanded[start : start + step].T
            for states, coefficients in self._by_size:
                densities = (coefficients @ block).reshape(-1, len(states), block.shape[1])
                scores[start : start + step, states] = _exponentiate(densities)[1].T
        return scores

    def accumulate(self, expanded: Floats, states: Ints | None = None) -> Statistics:
        """The E step, given each frame's state, where there are several."""
        sums, total = np.zeros(self._coefficients.shape), 0.0
        for state, (first, last) in enumerate(pairwise(self.offsets)):
            frames = expanded if states is None else expanded[states == state]
            step = max(64, _BLOCK // (last - first + frames.shape[1]))
            for start in range(0, len(frames), step):
                block = frames[start : start + step]
                densities = self._coefficients[first:last] @ block.T
                mass, log_likelihood = _exponentiate(densities)
                densities /= mass
                sums[first:last] += densities @ block
                total += float(log_likelihood.sum(dtype=np.float64))
        return Statistics(sums, total)

    def update(self, statistics: Statistics, variance_floor: Floats) -> "Mixtures":
        """The M step. A Gaussian that got next to no frames keeps its place and shape."""
        counts = statistics.sums[:, 0] + 1e-3
        means, variances = _fit(statistics.sums, variance_floor)
        starved = counts[:, None] < 1
        return Mixtures(
            self.offsets,
            counts / np.add.reduceat(counts, self.offsets[:-1]).repeat(self.sizes),
            np.where(starved, self.means, means),
            np.where(starved, self.variances, variances),
        )

    @cached_property
    def _coefficients(self) -> Floats:
        """Rows whose product with an expanded frame is a Gaussian's weighted log density."""
        precisions = 1 / self.variances
        norms = (np.log(2 * np.pi * self.variances) + self.means**2 * precisions).sum(axis=1)
        columns = np.log(self.weights) - 0.5 * norms, self.means * precisions, -0.5 * precisions
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _by_size(self) -> list[tuple[Ints, Floats]]:
        """States with as many Gaussians, and their coefficients: every first, every second, …"""
        groups: list[tuple[Ints, Floats]] = []
        for size in sorted(set(self.sizes.tolist())):
            states = np.flatnonzero(self.sizes == size)
            rows = self.offsets[states] + np.arange(size)[:, None]
            groups.append((states, self._coefficients[rows.ravel()]))
        return groups


def expand(frames: Floats) -> Floats:
    """Each frame as 1, its values and their squares, in which a log density is linear."""
    return np.hstack([np.ones((len(frames), 1), np.float32), frames, frames * frames])


def variance_floor(frames: Floats, share: float = 0.01) -> Floats:
    """A share of the frames' variance, and never so little that single precision fails."""
    floor = np.maximum(share * frames.var(axis=0), 1e-5 * np.mean(frames * frames, axis=0))
    return np.asarray(floor, np.float64).clip(1e-12)


def _fit(sums: Floats, floor: Floats) -> tuple[Floats, Floats]:
    means, squares = np.split(sums[:, 1:] / sums[:, :1].clip(1e-10), 2, axis=1)
    return means, np.maximum(squares - means**2, floor)


def _exponentiate(densities: Floats) -> tuple[Floats, Floats]:
    """Log densities to relative ones, in place. Returns their sum, and the true sum's log."""
    peak = densities.max(axis=0)
    densities -= peak
    np.exp(np.maximum(densities, _NEGLIGIBLE, out=densities), out=densities)
    mass = densities.sum(axis=0)
    return mass, peak + np.log(mass)
