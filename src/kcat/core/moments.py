"""Means and covariances, from sums that add across blocks."""

from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Moments:
    count: int
    mean: Floats
    scatter: Floats
    """The sum of outer products about the mean."""

    @classmethod
    def of(cls, rows: Floats) -> "Moments":
        mean = rows.mean(axis=0, dtype=np.float64)
        centred = rows - mean.astype(rows.dtype)
        return cls(len(rows), mean, (centred.T @ centred).astype(np.float64))

    def __add__(self, other: "Moments") -> "Moments":
        count, step = self.count + other.count, other.mean - self.mean
        between = np.outer(step, step) * (self.count * other.count / count)
        mean = self.mean + step * (other.count / count)
        return Moments(count, mean, self.scatter + other.scatter + between)

    @property
    def covariance(self) -> Floats:
        return self.scatter / self.count


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Variances, largest first, and their axes as rows. Those that are only rounding are left out.

    The largest entry of each axis is positive, so the result does not depend on the LAPACK build.
    """
    variances, columns = np.linalg.eigh(covariance)
    real = variances > max(variances[-1] * 1e-6, 1e-10)
    variances, axes = variances[real][::-1], columns.T[real][::-1]
    return variances, axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(1)[:, None], 1))


def whitener(covariance: Floats) -> Floats:
    """Rows that map to unit covariance, whatever the units of each value. There is at least one."""
    deviations = np.sqrt(np.diag(covariance))
    scale = np.where(deviations > 1e-7, deviations, np.inf)
    variances, axes = principal_axes(covariance / np.outer(scale, scale))
    if not len(variances):
        return np.zeros((1, len(covariance)))
    return axes / np.sqrt(variances)[:, None] / scale


def soft_whitener(rows: Floats, softness: float) -> Floats:
    """A symmetric matrix that shrinks the directions whose power is above `softness` × the mean.

    Full whitening would blow up the faintest directions, which hold only noise.
    """
    powers, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    gains = 1 / np.sqrt(1 + powers.clip(0) / (softness * powers.mean() + 1e-30))
    return np.asarray(axes * gains @ axes.T, np.float32)
