"""Scores of clips that may have several labels, which the field calls audio tagging."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from kcat.core.arrays import Bools, Floats
from kcat.core.corpus import OTHERS
from kcat.metrics.bootstrap import Measure, share

CLASS_MEASURES: dict[str, Measure] = {
    "PREC": lambda n: share(n[..., 0], n[..., 1]),
    "RECALL": lambda n: share(n[..., 0], n[..., 2]),
    "F1": lambda n: share(2 * n[..., 0], n[..., 1] + n[..., 2]),
}
"""Of three counts: hits, hypotheses and references."""


def _mean_over_classes(measure: Measure, counts: Floats) -> Floats:
    mean: Floats = measure(counts.reshape(*counts.shape[:-1], -1, 3)).mean(axis=-1)
    return mean


MICRO = {f"MICRO_{name}": measure for name, measure in CLASS_MEASURES.items()}
"""Of those three counts, summed over all classes."""
MACRO: dict[str, Measure] = {
    f"MACRO_{name}": partial(_mean_over_classes, measure)
    for name, measure in CLASS_MEASURES.items()
}
"""Of those three counts for each of the reference's classes in turn."""


@dataclass(frozen=True, eq=False)
class TagCounts:
    labels: list[str]
    """The classes that either side names, but for `others`, which stands for no label."""
    outcomes: Bools
    """Shape (clips, classes, 3): whether both sides, the hypothesis, and the reference have it."""

    @classmethod
    def of(
        cls, references: Sequence[Collection[str]], hypotheses: Sequence[Collection[str]]
    ) -> "TagCounts":
        """From the labels of each clip."""
        labels = sorted(set(chain(*references, *hypotheses)) - {OTHERS})
        truth, found = indicators(references, labels), indicators(hypotheses, labels)
        return cls(labels, np.stack([truth & found, found, truth], axis=-1))

    @cached_property
    def by_class(self) -> Floats:
        """Shape (classes, 3)."""
        counts: Floats = self.outcomes.sum(axis=0, dtype=float)
        return counts

    def by_clip(self, *, macro: bool = False) -> Floats:
        """A row for each clip, of the counts that the micro or the macro measures take."""
        if macro:
            known = self.outcomes[:, self.by_class[:, 2] > 0]
            return known.reshape(len(known), -1).astype(float)
        counts: Floats = self.outcomes.sum(axis=1, dtype=float)
        return counts

    @property
    def measures(self) -> dict[str, float]:
        summed, known = self.by_class.sum(axis=0), self.by_class[self.by_class[:, 2] > 0]
        micro = {name: float(measure(summed)) for name, measure in MICRO.items()}
        return micro | {name: float(measure(known.ravel())) for name, measure in MACRO.items()}


def indicators(clips: Sequence[Collection[str]], classes: Sequence[str]) -> Bools:
    """Shape (clips, classes): whether the clip has that label."""
    column = {label: at for at, label in enumerate(classes)}
    present = np.zeros((len(clips), len(classes)), bool)
    for row, labels in zip(present, clips, strict=True):
        row[[column[label] for label in labels if label in column]] = True
    return present


def average_precision(present: Bools, scores: Floats) -> float:
    """The mean, over the clips that have a class, of the precision at the clip's score.

    This is scikit-learn's `average_precision_score`: clips that tie come in together, and nothing
    is interpolated.
    """
    wanted = np.sort(scores[present])
    hits = len(wanted) - np.searchsorted(wanted, wanted)
    return float(np.mean(hits / (len(scores) - np.searchsorted(np.sort(scores), wanted))))
