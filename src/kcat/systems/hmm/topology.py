"""The shapes of HMM that the thesis compares (section 3.2.2)."""

import re
from dataclasses import dataclass

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Bools
from kcat.core.errors import unknown

NAMES = ("gmm", "erg2", "erg3", "erg4", "fwd2", "fwd3", "fwd4")
AUTO = "auto"
"""In place of a name: the best of those for each variant."""


@dataclass(frozen=True)
class Topology:
    """An ergodic HMM goes from any state to any. A forward one starts in its first, and may stay,
    skip ahead or leave from each. A GMM is either with one state."""

    states: int
    forward: bool = False

    @classmethod
    def named(cls, name: str) -> "Topology":
        if name == "gmm":
            return cls(1)
        if not (match := re.fullmatch(r"(erg|fwd)([1-9]\d{0,8})", name)):
            raise unknown("topology", name, (*NAMES, AUTO))
        limits.check("the number of states", int(match[2]), limits.STATES)
        return cls(int(match[2]), match[1] == "fwd")

    @property
    def name(self) -> str:
        return "gmm" if self.states == 1 else f"{'fwd' if self.forward else 'erg'}{self.states}"

    @property
    def arcs(self) -> Bools:
        """The transitions that it allows, laid out as a `Unit`'s."""
        allowed = np.ones((self.states + 1, self.states + 1), bool)
        if self.forward:
            allowed = np.triu(allowed)
            allowed[-1, 0] = True
        allowed[-1, -1] = False
        return allowed
