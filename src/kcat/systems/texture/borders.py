"""Placing an event's borders on the frames, where its steps give them only roughly."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.systems.texture.features.steps import NOISE_FLOOR

REACH, _INWARDS = 48, 12
"""The most frames by which a border moves outwards, and inwards. Detectors are seldom early."""
SIDE = 6
"""Frames on each side of a border that are compared."""


def onset_near(power: Floats, frame: int, inwards: int = _INWARDS) -> int:
    """The frame near a given one at which mel power rises most, in the bands in which it rises."""
    first, last = max(SIDE, frame - REACH), min(len(power) - SIDE, frame + inwards)
    if not first <= frame <= last:
        return frame
    logs = np.cumsum(
        np.pad(np.log(power[first - SIDE : last + SIDE] + NOISE_FLOOR), ((1, 0), (0, 0))), axis=0
    )
    levels = (logs[SIDE:] - logs[:-SIDE]) / SIDE
    rise = np.square((levels[SIDE:] - levels[:-SIDE]).clip(0)).mean(axis=1)
    distance = np.abs(np.arange(first, last + 1) - frame) / max(REACH, inwards)
    return first + int(((rise + 0.1) * (1 - 0.5 * distance)).argmax())


def offset_near(power: Floats, frame: int, inwards: int = _INWARDS) -> int:
    """The same for a fall."""
    return len(power) - onset_near(power[::-1], len(power) - frame, inwards)
