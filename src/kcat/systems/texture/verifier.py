"""The verifier: how much a window is like a class, and unlike everything else in the world."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats, Ints, sigmoid
from kcat.learn.ridge import Embedding, Ridge
from kcat.systems.texture.background import QUANTUM
from kcat.systems.texture.features import windows


@dataclass(frozen=True, eq=False)
class Verifier:
    """Its arrays have a value for each of `classes`."""

    classes: tuple[str, ...]
    embedding: Embedding
    ridges: tuple[Ridge, ...]
    """Each scores the next few classes: near 1 for its examples, and near 0 for any other sound."""
    thresholds: Floats
    """The score that busy, unknown sound reaches once an hour, or less often."""
    spreads: Floats
    """Lowering a threshold by this much raises its false alarms by a factor of e."""
    false_alarms: float
    """How many an hour each class may raise at the default sensitivity."""
    slope: float
    intercept: float
    """With the slope, turns the score above a class's threshold into the log-odds of an event."""
    clip_false_alarms: float
    """The rate an hour whose threshold a clip must reach to be like a class."""
    gaps: Ints
    """The longest pause within one event, in frames."""

    def score(self, steps: Sequence[Floats], column: int) -> Floats:
        """A class's score for each of some windows of step features."""
        ridge, output = self._outputs[column]
        return ridge.score(self._embedded(steps))[:, output]

    def known(self, steps: Sequence[Floats]) -> float:
        """The probability that any of a clip's windows is of any of the classes."""
        vectors = self._embedded(steps)
        peaks = np.concatenate([ridge.score(vectors).max(axis=0) for ridge in self.ridges])
        levels = self.thresholds - self.spreads * np.log(self.clip_false_alarms)
        return float(sigmoid(self.slope * (peaks - levels)).max())

    def threshold(self, column: int, false_alarms: float) -> float:
        """The score at which a class raises so many false alarms an hour."""
        return self.thresholds.item(column) - self.spreads.item(column) * math.log(false_alarms)

    def confidence(self, column: int, score: float) -> float:
        """The probability that an event with this peak score is true."""
        odds = self.slope * (score - self.thresholds.item(column)) + self.intercept
        return 0.5 + 0.5 * math.tanh(odds / 2)

    def _embedded(self, steps: Sequence[Floats]) -> Floats:
        # An encoder's columns come last, and are left out if the background does not know it.
        width = windows.width_of(len(self.embedding.mean))
        pooled = np.array([windows.pooled(rows[:, :width]) for rows in steps])
        return self.embedding(pooled) / QUANTUM

    @cached_property
    def _outputs(self) -> list[tuple[Ridge, int]]:
        return [(ridge, at) for ridge in self.ridges for at in range(ridge.weights.shape[1])]
