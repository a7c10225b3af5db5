"""The significance tests between each pair of systems, and what they come to."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.errors import KcatError
from kcat.metrics.bootstrap import Measure, by_group
from kcat.metrics.events import MEASURES
from kcat.metrics.significance import CORRECTIONS, group_test, mcnemar, swap_test
from kcat.metrics.tags import MACRO, MICRO
from kcat.report.results import ClipResult, EventResult, Result, TagResult, headline, measure_name
from kcat.report.table import figure

log = logging.getLogger(__name__)

R = TypeVar("R", ClipResult, TagResult, EventResult)

_MCNEMAR, _PERMUTATION = "McNemar test", "permutation test"
_LOWER_IS_BETTER = {"SEGMENT_ER"}


@dataclass(frozen=True)
class PairwiseTest:
    method: str
    metric: str
    scores: dict[str, float]
    """Each system's value of the metric."""
    units: int
    unit: str
    """What the test takes to be independent: a clip, recording or group."""
    p_values: dict[tuple[str, str], float]
    """Corrected; for each system and each later one."""
    correction: str
    alpha: float

    @property
    def systems(self) -> list[str]:
        return list(self.scores)

    @property
    def name(self) -> str:
        if self.method == _MCNEMAR:
            return f"Exact {self.method} on {self.units} {self.unit}s"
        return f"Paired {self.method} of {self.metric} over {self.units} {self.unit}s"

    @property
    def least_p(self) -> float:
        """The lowest that any result could give, after correction."""
        others = [1.0] * (len(self.p_values) - 1)
        return CORRECTIONS[self.correction]([2.0 ** (1 - self.units), *others])[0]


def pairwise_tests(
    results: Sequence[Result],
    *,
    metric: str | None = None,
    correction: str = "none",
    alpha: float = 0.05,
    seed: int = 0,
    resamples: int = 9_999,
) -> list[PairwiseTest]:
    """For clips, McNemar's test and any test by group. For tags and events, a test of `metric`.

    The last is the one to trust.
    """
    if len(results) < 2:
        raise KcatError("a significance test needs two hypotheses or more")
    if not 0 < alpha < 1:
        raise KcatError(f"alpha is {alpha:g}; it must lie between 0 and 1")

    def run(
        method: str,
        metric: str,
        compared: list[R],
        test: Callable[[R, R], float],
        units: tuple[int, str],
    ) -> PairwiseTest:
        raw = {(a.system, b.system): test(a, b) for a, b in combinations(compared, 2)}
        corrected = dict(zip(raw, CORRECTIONS[correction](list(raw.values())), strict=True))
        scores = {result.system: result.counts.measures[metric] for result in compared}
        done = PairwiseTest(method, metric, scores, *units, corrected, correction, alpha)
        if method == _PERMUTATION and done.least_p >= alpha:
            log.warning(
                "too few %ss (%d): no p-value can be under %g", done.unit, done.units, done.least_p
            )
        return done

    def by_swapping(
        metric: str, measure: Measure, compared: list[R], counts: Callable[[R], Floats], unit: str
    ) -> PairwiseTest:
        groups = compared[0].groups

        def swap(a: R, b: R) -> float:
            first, second = (by_group(counts(result), groups) for result in (a, b))
            return swap_test(first, second, measure, seed=seed, resamples=resamples)

        units = (len(counts(compared[0])), unit) if groups is None else _groups(groups)
        return run(_PERMUTATION, metric, compared, swap, units)

    if clips := [result for result in results if isinstance(result, ClipResult)]:
        if metric and metric.upper() != "ACC":
            raise KcatError("clips with one label are tested on ACC alone; see --mode tags")
        units = len(clips[0].clips), "clip"
        tests = [run(_MCNEMAR, "ACC", clips, lambda a, b: mcnemar(a.correct, b.correct), units)]
        if (groups := clips[0].groups) is not None:

            def by_groups(a: ClipResult, b: ClipResult) -> float:
                return group_test(a.correct, b.correct, groups)

            tests.append(run(_PERMUTATION, "ACC", clips, by_groups, _groups(groups)))
        return tests

    if tags := [result for result in results if isinstance(result, TagResult)]:
        metric = measure_name(metric or headline(tags[0]), tags[0])
        measure, macro = (MICRO | MACRO)[metric], metric in MACRO
        return [by_swapping(metric, measure, tags, lambda r: r.counts.by_clip(macro=macro), "clip")]

    events = [result for result in results if isinstance(result, EventResult)]
    metric = measure_name(metric or headline(events[0]), events[0])
    if not all(np.isfinite(result.counts.measures[metric]) for result in events):
        raise KcatError(f"{metric} is undefined, as the reference has no events")
    return [by_swapping(metric, MEASURES[metric], events, lambda r: r.by_recording, "recording")]


def _groups(groups: Ints) -> tuple[int, str]:
    return int(groups.max()) + 1, "group"


def verdict(tests: Sequence[PairwiseTest]) -> str:
    """One sentence on whether the best system beats the second, from what `pairwise_tests` gave."""
    test = tests[-1]
    sign = 1 if test.metric in _LOWER_IS_BETTER else -1
    best, second, *_ = sorted(test.scores, key=lambda system: sign * test.scores[system])
    ours, theirs = (figure(test.metric, test.scores[system]) for system in (best, second))
    if np.isclose(test.scores[best], test.scores[second], rtol=0, atol=1e-9):
        return f"The best systems, {best} and {second}, tie at {test.metric} {ours}."
    figures = f"{test.metric} {ours} against {theirs}"
    if test.least_p >= test.alpha:
        return (
            f"There are too few {test.unit}s ({test.units}) to tell whether the best system, "
            f"{best}, beats the second, {second} ({figures})."
        )
    p = test.p_values[(best, second) if (best, second) in test.p_values else (second, best)]
    finding = "beats" if p < test.alpha else "is not shown to beat"
    corrected = "" if test.correction == "none" else f"{test.correction.title()}-corrected "
    return (
        f"The best system, {best}, {finding} the second, {second}: {figures}, with {corrected}"
        f"p = {p:.3g} by the {test.method} over {test.units} {test.unit}s."
    )
