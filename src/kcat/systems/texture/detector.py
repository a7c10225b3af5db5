"""The networks that say, step by step, which classes may be sounding."""

from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats, sigmoid
from kcat.core.stream import Chain, Mapped, Sliding, Stream
from kcat.learn.network import Network

_MARKDOWN = 2.0
"""A class loses half of what it trails the best one by, up to this many log-odds: a near miss is
seldom a second sound."""


@dataclass(frozen=True, eq=False)
class Detector:
    """For the classes of one time scale."""

    step: int
    classes: tuple[str, ...]
    networks: tuple[Network, ...]
    threshold: float
    """The log-odds above which a step speaks for an event."""
    penalty: float
    """What a new event costs, in those log-odds summed over its steps."""
    slope: float = 1.0
    intercept: float = 0.0
    """With the slope, turns the networks' log-odds into those of `probabilities`."""

    def stream(self) -> Stream:
        """From the features of each step to each class's log-odds."""
        windows = self.networks[0].windows
        before, after = -int(windows.min()), int(windows.max())
        return Chain(
            Mapped(self._encode), Sliding(self._decide, before=before, after=after, block=128)
        )

    def probabilities(self, odds: Floats) -> Floats:
        return sigmoid(self.slope * odds + self.intercept)

    def _encode(self, features: Floats) -> Floats:
        """Shape (steps, networks, values)."""
        return np.concatenate([net.encode(features)[:, None] for net in self.networks], axis=1)

    def _decide(self, encoded: Floats, wanted: range) -> Floats:
        each = [net.decide(encoded[:, at], wanted) for at, net in enumerate(self.networks)]
        odds: Floats = sum(each[1:], each[0]) / len(each)
        odds -= np.minimum(odds.max(axis=1, keepdims=True) - odds, _MARKDOWN) / 2
        return odds
