"""The clip classifier: kernel ridge regression on one long vector for each clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats
from kcat.learn.ridge import Embedding, Ridge
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.filters import Filters


@dataclass(frozen=True, eq=False)
class ClipHead:
    """The classifier for audio of one bandwidth."""

    bandwidth: float
    """In Hz. It hears nothing above."""
    embedding: Embedding
    ridge: Ridge
    inverse_temperature: float
    """Turns the ridge's scores into calibrated log probabilities."""
    min_score: float
    """The least best score of a clip that is like one of the classes, if no verifier tells."""
    intercept: float = 0.0
    """Added to the scaled scores, where they are each class's own log-odds."""

    def calibrated(self, scores: Floats) -> Floats:
        return self.inverse_temperature * scores + self.intercept


def score_window(
    heads: Sequence[ClipHead], filters: Filters, log_mel: Floats
) -> tuple[Floats, float]:
    """The log score of each class, and the margin by which the best passes `min_score`.

    `heads` are in order of falling bandwidth, and the widest that the audio fills is used.
    """
    bandwidth = bands.bandwidth_of(log_mel, filters.front_end)
    head = next((head for head in heads if head.bandwidth <= bandwidth), heads[-1])
    scores = head.ridge.score(head.embedding(filters.vector(log_mel, head.bandwidth)[None]))[0]
    return head.calibrated(scores.astype(np.float64)), float(scores.max() - head.min_score)
