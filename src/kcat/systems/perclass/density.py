"""The density of one class's stacked frames, as independent sources plus Gaussian noise.

The sources span the class's leading principal components. What lies outside that subspace is
modelled as white noise, so that all classes explain the same values and their likelihoods compare.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.moments import Moments
from kcat.features.ica import fast_ica

_SHAPES = np.geomspace(0.7, 4, 16)
"""The exponents that a source's generalised Gaussian may have: 1 is Laplace's, 2 is Gauss's."""


@dataclass(frozen=True, eq=False)
class IcaDensity:
    mean: Floats
    axes: Floats
    """An orthonormal basis of the sources' subspace, shape (sources, values)."""
    unmixing: Floats
    """From coordinates on those axes to sources of unit variance, shape (sources, sources)."""
    shapes: Floats
    """The exponent of each source's generalised Gaussian."""
    noise: float
    """The variance in each direction outside the subspace."""

    @classmethod
    def fit(
        cls, frames: Floats, sources: int, floor: float, rng: np.random.Generator
    ) -> "IcaDensity":
        """`floor` is added to the variance in every direction, as new recordings vary more."""
        moments = Moments.of(frames)
        variances, columns = np.linalg.eigh(moments.covariance)
        variances, axes = variances[::-1].clip(0), columns.T[::-1][:sources]
        projected = (frames - moments.mean) @ axes.T
        rotation: Floats = np.eye(len(axes))
        shapes = np.full(len(axes), 2.0)
        if variances[len(axes) - 1] > 1e-6:  # or else there are too few frames to find sources in
            white = (projected / np.sqrt(variances[:sources])).astype(np.float32)
            rotation = fast_ica(white, rng).matrix
            found = white @ rotation.T
            fits = [log_density(found, np.full(len(axes), shape)).sum(axis=0) for shape in _SHAPES]
            shapes = _SHAPES[np.argmax(fits, axis=0)]
        arrays = moments.mean, axes, rotation / np.sqrt(variances[:sources] + floor), shapes
        noise = float(variances[sources:].mean()) if len(variances) > sources else 0.0
        mean, axes, unmixing, shapes = (array.astype(np.float32) for array in arrays)
        return cls(mean, axes, unmixing, shapes, noise + floor)

    def score(self, frames: Floats) -> Floats:
        """The log-likelihood of each frame."""
        centred = frames - self.mean
        inside = centred @ self.axes.T
        outside = np.vecdot(centred, centred) - np.vecdot(inside, inside)
        sources = log_density(inside @ self.unmixing.T, self.shapes).sum(axis=1)
        return np.asarray(sources - outside / (2 * self.noise) + self._log_scale, np.float32)

    @cached_property
    def _log_scale(self) -> float:
        sources, values = self.axes.shape
        determinant = float(np.linalg.slogdet(self.unmixing).logabsdet)
        return float(determinant - (values - sources) / 2 * math.log(2 * math.pi * self.noise))


def log_density(sources: Floats, shapes: Floats) -> Floats:
    """The generalised Gaussian of unit variance, with an exponent for each column."""
    first, third = (np.array([math.lgamma(n / shape) for shape in shapes]) for n in (1, 3))
    scale = np.exp((first - third) / 2)
    constant = np.log(shapes / (2 * scale)) - first
    return np.asarray(
        constant.astype(np.float32) - np.abs(sources / scale.astype(np.float32)) ** shapes
    )
