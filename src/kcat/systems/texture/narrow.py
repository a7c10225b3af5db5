"""A second verifier, for audio with a telephone's band.

To one that has learned the full band, all such audio looks alike, and most sounds in it are missed.
"""

from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.stream import whole
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.steps import StepFeatures, primed
from kcat.systems.texture.settings import BANDWIDTHS
from kcat.systems.texture.verifier import Verifier

CONTEXT = 48
"""Steps before a window on which its features depend."""
_BELOW, _ABOVE = slice(28, 33), slice(36, None)
"""The event bands from 2.5 to 3.7 kHz, and those from 4.2 kHz up."""
_CLIFF = 0.003
"""The ratio of their powers, below which audio counts as narrow."""


def is_narrow(power: Floats) -> bool:
    """Whether mel power ends at 4 kHz. A wrong yes costs little: any audio can be heard so."""
    spectrum: list[float] = np.add.reduce(power).tolist()
    return fmean(spectrum[_ABOVE]) < _CLIFF * median(spectrum[_BELOW])


@dataclass(frozen=True, eq=False)
class NarrowVerifier:
    features: StepFeatures
    verifier: Verifier

    def steps(self, power: Floats) -> Floats:
        """The features of each step, from mel power in the event bands."""
        heard = bands.cut_off(power, BANDWIDTHS[-1])
        return whole(primed(self.features.stream(), self.features.step), heard)

    def score(self, power: Floats, steps: int, column: int, like: Verifier) -> float:
        """The score of the last few steps, as the one that is as rare for another verifier."""
        own = self.verifier
        above = own.score([self.steps(power)[-steps:]], column)[0] - own.thresholds[column]
        return float(like.thresholds[column] + above * like.spreads[column] / own.spreads[column])
