"""The significance tests between each pair of systems."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.metrics.events import MEASURES
from kcat.metrics.significance import CORRECTIONS, group_test, mcnemar, swap_test
from kcat.report.results import ClipResult, EventResult, Result, measure_name

log = logging.getLogger(__name__)

R = TypeVar("R", ClipResult, EventResult)


@dataclass(frozen=True)
class PairwiseTest:
    name: str
    systems: list[str]
    p_values: dict[tuple[str, str], float]
    """Corrected; for each system and each later one."""
    correction: str
    alpha: float


def pairwise_tests(
    results: Sequence[Result],
    *,
    metric: str | None = None,
    correction: str = "none",
    alpha: float = 0.05,
    seed: int = 0,
    resamples: int = 9_999,
) -> list[PairwiseTest]:
    """For clips, McNemar's test and any test by group. For events, a test of `metric`."""
    if len(results) < 2:
        raise KcatError("a significance test needs two hypotheses or more")
    if not 0 < alpha < 1:
        raise KcatError(f"alpha is {alpha:g}; it must lie between 0 and 1")

    def run(name: str, compared: list[R], test: Callable[[R, R], float]) -> PairwiseTest:
        raw = {(a.system, b.system): test(a, b) for a, b in combinations(compared, 2)}
        corrected = dict(zip(raw, CORRECTIONS[correction](list(raw.values())), strict=True))
        return PairwiseTest(
            name, [result.system for result in compared], corrected, correction, alpha
        )

    if clips := [result for result in results if isinstance(result, ClipResult)]:
        if metric and metric.upper() != "ACC":
            raise KcatError("clips are tested on ACC alone; --metric is for events")
        name = f"Exact McNemar test on {len(clips[0].clips)} clips"
        tests = [run(name, clips, lambda a, b: mcnemar(a.correct, b.correct))]
        if (groups := clips[0].groups) is not None:
            name = (
                f"Paired permutation test of ACC over {_units(groups.max() + 1, 'groups', alpha)}"
            )
            tests.append(run(name, clips, lambda a, b: group_test(a.correct, b.correct, groups)))
        return tests

    events = [result for result in results if isinstance(result, EventResult)]
    metric = measure_name(metric or "FOVERLAP", events[0])
    measure = MEASURES[metric]
    if not all(np.isfinite(result.counts.measures[metric]) for result in events):
        raise KcatError(f"{metric} is undefined, as the reference has no events")
    counts = {result.system: _by_unit(result) for result in events}
    kind = "recordings" if events[0].groups is None else "groups"
    units = _units(len(counts[events[0].system]), kind, alpha)

    def swap(a: EventResult, b: EventResult) -> float:
        return swap_test(
            counts[a.system], counts[b.system], measure, seed=seed, resamples=resamples
        )

    return [run(f"Paired permutation test of {metric} over {units}", events, swap)]


def _by_unit(result: EventResult) -> Floats:
    if result.groups is None:
        return result.by_recording
    return np.column_stack([np.bincount(result.groups, count) for count in result.by_recording.T])


def _units(count: int, kind: str, alpha: float) -> str:
    if (least := 2.0 ** (1 - count)) >= alpha:
        log.warning("too few %s (%d): no p-value can be under %g", kind, count, least)
    return f"{count} {kind}"
