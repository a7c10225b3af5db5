"""Estimating ICA and LDA transforms from the examples of all classes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from kcat import jobs
from kcat.core import limits, progress
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError, unknown
from kcat.core.frontend import FrontEnd
from kcat.core.moments import Moments
from kcat.core.options import option, require_positive, require_switches, require_whole
from kcat.data.example import FrameRange, parts_of
from kcat.data.examples import Examples, seeded
from kcat.features import ica, lda
from kcat.features.dynamics import stack
from kcat.features.transform import Transform

log = logging.getLogger(__name__)

_ICA_FRAMES = 500_000
"""The rotation is found on a sample of this many; the whitening, on all."""
_VALUES = 4_096
"""The most in a stacked frame."""
_USUAL = "logmel"
"""The features that are transformed, where the name gives none."""


@dataclass(frozen=True)
class Projection:
    """How to estimate a transform: what `ica7` or `lda3` stands for, with its options."""

    method: str
    context: int
    """Frames that are stacked."""
    dimensions: int | None = None
    """By default 13. LDA takes more where the variants need them, up to 40."""
    variance: float | None = None
    """The share of the variance that ICA keeps, in place of a number of dimensions."""
    contrast: str = "logcosh"
    symmetric: bool = False

    def __post_init__(self) -> None:
        limits.check("the context", self.context, limits.CONTEXT)
        require_whole("dimensions", self.dimensions, 1)
        require_positive("variance", self.variance, 1)
        require_switches(symmetric=self.symmetric)
        if self.contrast not in ica.CONTRASTS:
            raise unknown("contrast", str(self.contrast), ica.CONTRASTS)

    def estimate(self, examples: Examples, seed: int = 0) -> Transform:
        return _ica(examples, self, seed) if self.method == "ica" else _lda(examples, self)

    def moments(self, examples: Examples) -> Moments:
        """The mean and covariance of the stacked frames of all classes."""
        parts = parts_of(examples.items)
        with progress.task("Measuring covariances", len(parts)) as advance:
            return _moments(examples, parts, self, advance)

    def applied_to(self, examples: Examples, seed: int) -> Examples:
        """The examples, to be read through a transform that is estimated from them."""
        return examples.through(jobs.once(lambda: self.estimate(examples, seed)))


def split_features(name: str, options: dict[str, Any]) -> tuple[str, Projection | None]:
    """`base`, `ica7` or `lda1-dynamics` as features, and the transform of them if there is one.

    The transform's options are removed from `options`.
    """
    if not (match := re.fullmatch(r"(ica|lda)([1-9]\d{0,8})(?:-(.+))?", name)):
        return name, None
    names = ["dimensions", *(["variance", "contrast", "symmetric"] if match[1] == "ica" else [])]
    given = {name: options.pop(name) for name in names if name in options}
    return match[3] or _USUAL, Projection(match[1], int(match[2]), **given)


def features_name(front_end: FrontEnd, transform: Transform | None) -> str:
    """The name that `split_features` takes for these features and this transform."""
    if not transform:
        return front_end.features
    name = f"{transform.method}{transform.context}"
    return name if front_end.features == _USUAL else f"{name}-{front_end.features}"


def _ica(examples: Examples, settings: Projection, seed: int) -> Transform:
    context = settings.context
    parts, moments = parts_of(examples.items), settings.moments(examples)
    white, kept = ica.pca_whitener(moments.covariance, settings.dimensions or 13, settings.variance)
    whitening = _transform("ica", examples, context, moments, white, kept)
    rotation = ica.fast_ica(
        examples.through(whitening).sample(parts, _ICA_FRAMES),
        seeded(seed, "ica"),
        contrast=settings.contrast,
        symmetric=settings.symmetric,
    )
    log.info(
        "ICA%d: %d of %d dimensions keep %.1f%% of the variance; %d converged within %d rounds",
        *(context, *white.shape, 100 * kept, len(white) - rotation.unsettled, rotation.rounds),
    )
    return _transform("ica", examples, context, moments, rotation.matrix @ white, kept)


def _lda(examples: Examples, settings: Projection) -> Transform:
    context = settings.context
    total, means, counts = None, [], []
    with progress.task("Estimating LDA", len(parts_of(examples.items))) as advance:
        for parts in filter(None, map(parts_of, examples.by_variant.values())):
            moments = _moments(examples, parts, settings, advance)
            total = total + moments if total else moments
            means.append(moments.mean)
            counts.append(moments.count)
    assert total is not None
    dimensions = settings.dimensions or min(max(13, len(means) - 1), 40)
    rows, kept = lda.discriminants(total.covariance, np.array(means), np.array(counts), dimensions)
    log.info(
        "LDA%d: %d of %d dimensions keep %.1f%% of the variance between variants",
        *(context, *rows.shape, 100 * kept),
    )
    return _transform("lda", examples, context, total, rows, kept)


def _moments(
    examples: Examples, parts: Sequence[FrameRange], settings: Projection, advance: progress.Advance
) -> Moments:
    context, values = settings.context, settings.context * examples.archive.dimension
    limits.check("the size of a stacked frame", values, _VALUES)
    if (settings.dimensions or 0) > values:
        raise KcatError(
            f"{option('dimensions')} is {settings.dimensions}, but a stacked frame has only "
            f"{values} values"
        )

    def of(part: FrameRange) -> Moments:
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
