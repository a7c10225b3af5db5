"""Linear discriminant analysis."""

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.moments import whitener

_SHRINKAGE = 0.01
"""Of the covariance within classes towards its diagonal."""


def discriminants(
    covariance: Floats, means: Floats, counts: Ints, dimensions: int
) -> tuple[Floats, float]:
    """The rows that best part the classes, and the share of the variance between them kept.

    `covariance` is that of all frames, and `means` has a row for each class. The frames of a
    class come out with unit covariance. Dimensions beyond the number of classes less one cannot
    part the means, but can still part the spreads: they follow in order of variance.
    """
    weights = counts / counts.sum()
    offsets = means - weights @ means
    between = offsets.T * weights @ offsets
    within = covariance - between
    white = whitener(within + _SHRINKAGE * np.diag(np.diag(covariance)))
    tie_break = 1e-6 * np.diag(np.linspace(1, 0, len(white)))
    separations, axes = np.linalg.eigh(white @ between @ white.T + tie_break)
    kept = separations[::-1][:dimensions].sum() / separations.sum() if separations.any() else 1
    return axes.T[::-1][:dimensions] @ white, float(kept)
