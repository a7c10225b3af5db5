"""Estimating ICA and LDA transforms from the examples of all classes."""

import logging
from collections.abc import Sequence
from functools import partial, reduce
from operator import add

import numpy as np

from kcat.core import limits, progress
from kcat.core.arrays import Floats
from kcat.core.moments import Moments
from kcat.features import ica, lda
from kcat.features.dynamics import stack
from kcat.features.transform import Transform
from kcat.train.examples import Examples, Stretch, parts_of, seeded
from kcat.train.settings import Settings

log = logging.getLogger(__name__)

_ICA_FRAMES = 500_000
"""The rotation is found on a sample of this many; the whitening, on all."""
_VALUES = 4_096
"""The most in a stacked frame."""


def estimate_ica(examples: Examples, context: int, settings: Settings) -> Transform:
    parts = parts_of(examples.items)
    with progress.task("Estimating ICA", len(parts)) as advance:
        moments = _moments(examples, parts, context, advance)
    white, kept = ica.pca_whitener(moments.covariance, settings.dimensions or 13, settings.variance)
    whitening = _transform("ica", examples, context, moments, white, kept)
    rotation = ica.fast_ica(
        examples.through(whitening).sample(parts, _ICA_FRAMES),
        seeded(settings.seed, "ica"),
        contrast=settings.contrast,
        symmetric=settings.symmetric,
    )
    log.info(
        "ICA%d: %d of %d dimensions keep %.1f%% of the variance; %d converged within %d rounds",
        *(context, *white.shape, 100 * kept, len(white) - rotation.unsettled, rotation.rounds),
    )
    return _transform("ica", examples, context, moments, rotation.matrix @ white, kept)


def estimate_lda(examples: Examples, context: int, settings: Settings) -> Transform:
    total, means, counts = None, [], []
    with progress.task("Estimating LDA", len(parts_of(examples.items))) as advance:
        for parts in filter(None, map(parts_of, examples.by_variant.values())):
            own = _moments(examples, parts, context, advance)
            total = total + own if total else own
            means.append(own.mean)
            counts.append(own.count)
    assert total is not None
    dimensions = settings.dimensions or min(max(13, len(means) - 1), 40)
    rows, kept = lda.discriminants(total.covariance, np.array(means), np.array(counts), dimensions)
    log.info(
        "LDA%d: %d of %d dimensions keep %.1f%% of the variance between variants",
        *(context, *rows.shape, 100 * kept),
    )
    return _transform("lda", examples, context, total, rows, kept)


ESTIMATORS = {"ica": estimate_ica, "lda": estimate_lda}


def _moments(
    examples: Examples, parts: Sequence[Stretch], context: int, advance: progress.Advance
) -> Moments:
    limits.check("the context", context, limits.CONTEXT)
    limits.check("the size of a stacked frame", context * examples.archive.dimension, _VALUES)

    def of(part: Stretch) -> Moments:
        advance(1)
        return Moments.of(examples.around(part, partial(stack, context=context), context // 2))

    return reduce(add, map(of, parts))


def _transform(
    method: str, examples: Examples, context: int, moments: Moments, rows: Floats, kept: float
) -> Transform:
    # The least-squares way back from the projections to the stacked frame.
    spread = rows @ moments.covariance
    mixing = np.linalg.pinv(spread @ rows.T) @ spread
    mean, rows, mixing = (array.astype(np.float32) for array in (moments.mean, rows, mixing))
    return Transform(method, examples.archive.front_end, context, mean, rows, mixing, kept)
