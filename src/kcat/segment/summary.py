"""One vector for one sound, of any length, that does not depend on its level."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.segment.bands import decibels, heard, power_mean

_RANGE = 20.0
"""Frames this many dB below the loud ones are pauses, which say nothing of the sound."""
_WEIGHTS = np.array([[1], [2], [3]], np.float32)
"""Spectra differ by more dB than their deviations and steps do, which would drown these."""


def summary(log_mel: Floats) -> Floats:
    """Shape (3, bands): each band's mean about the level, its deviation, and its mean step."""
    bands = decibels(log_mel)
    if not (sounding := heard(bands)).any():
        return np.zeros((3, bands.shape[1]), np.float32)
    bands = bands[sounding]
    level = power_mean(bands, axis=1)
    loud = level >= np.quantile(level, 0.95) - _RANGE
    steps = np.abs(np.diff(bands, axis=0, prepend=bands[:1]))[loud]
    shape = bands[loud].mean(axis=0)
    rows: Floats = np.stack([shape - shape.mean(), bands[loud].std(axis=0), steps.mean(axis=0)])
    return rows * _WEIGHTS
