"""Scores of clips with one label each."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from kcat.core.arrays import Bools, Ints
from kcat.metrics.bootstrap import Interval, Measure, by_group, intervals


@dataclass(frozen=True, slots=True)
class ClassCounts:
    references: int
    hypotheses: int
    hits: int

    @property
    def err(self) -> float:
        """The share of the class's clips that were missed; undefined if it has none."""
        return 1 - self.hits / self.references if self.references else float("nan")

    @property
    def prec(self) -> float:
        """The share of the class's hypotheses that were right; 0 if it has none."""
        return self.hits / self.hypotheses if self.hypotheses else 0.0


@dataclass(frozen=True)
class ClipCounts:
    """A sparse confusion matrix: `ClipCounts(Counter(zip(references, hypotheses)))`."""

    confusions: Counter[tuple[str, str]]

    @cached_property
    def classes(self) -> dict[str, ClassCounts]:
        """Each class that either side names, in order."""
        references, hypotheses = Counter[str](), Counter[str]()
        for (reference, hypothesis), count in self.confusions.items():
            references[reference] += count
            hypotheses[hypothesis] += count
        return {
            label: ClassCounts(references[label], hypotheses[label], self.confusions[label, label])
            for label in sorted(references | hypotheses)
        }

    @property
    def measures(self) -> dict[str, float]:
        """ERR and PREC, averaged over the reference's classes, and ACC, over clips."""
        scored = [counts for counts in self.classes.values() if counts.references]
        return {
            "ERR": fmean(counts.err for counts in scored),
            "PREC": fmean(counts.prec for counts in scored),
            "ACC": sum(counts.hits for counts in scored) / self.confusions.total(),
        }


def accuracy_interval(
    correct: Bools, units: Ints, *, seed: int = 0, resamples: int = 10_000
) -> Interval:
    """The 95% percentile bootstrap interval, drawing whole units; None if there is only one.

    `units` numbers each clip's unit from 0, with no gaps.
    """
    tallies = by_group(np.column_stack([correct, np.ones(len(correct))]), units)
    accuracy: dict[str, Measure] = {"ACC": lambda n: n[:, 0] / n[:, 1]}
    return intervals(tallies, accuracy, seed=seed, resamples=resamples)["ACC"]
