"""Confidence intervals for measures of counts, by the percentile bootstrap."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Floats, Ints

Interval: TypeAlias = tuple[float, float] | None
Measure: TypeAlias = Callable[[Floats], Floats]
"""From counts, shape (..., counts), to a score, shape (...)."""

_BLOCK = 2**20


def share(part: Floats, whole: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return part / np.where(whole > 0, whole, np.inf)


def by_group(counts: Floats, groups: Ints | None) -> Floats:
    """The rows of counts summed in each group, which are numbered from 0 with no gaps."""
    if groups is None:
        return counts
    return np.column_stack([np.bincount(groups, column) for column in counts.T])


def intervals(
    counts: Floats, measures: Mapping[str, Measure], *, seed: int = 0, resamples: int = 2_000
) -> dict[str, Interval]:
    """Each measure's 95% interval, drawing whole rows of counts, shape (units, counts).

    There is none for a single unit, or where an end is not finite.
    """
    if (units := len(counts)) < 2:
        return dict.fromkeys(measures)
    # Units with the same counts are interchangeable, so only their number is drawn.
    kinds, numbers = np.unique(counts, axis=0, return_counts=True)
    rng, rows = np.random.default_rng(seed), max(1, _BLOCK // len(kinds))
    sums = np.concatenate(
        [
            rng.multinomial(units, numbers / units, min(rows, resamples - start)) @ kinds
            for start in range(0, resamples, rows)
        ]
    )

    def ends(measure: Measure) -> Interval:
        with np.errstate(invalid="ignore"):
            low, high = np.quantile(measure(sums), [0.025, 0.975])
        return (float(low), float(high)) if np.isfinite([low, high]).all() else None

    return {name: ends(measure) for name, measure in measures.items()}
