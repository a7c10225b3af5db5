"""Log-mel frames as the segmenters and the clustering see them: in dB, whatever the gain."""

import numpy as np

from kcat.core.arrays import Bools, Floats

_DEPTH = 70.0
"""A band this many dB below its frame's strongest holds only leakage, or the front end's floor."""


def decibels(log_mel: Floats) -> Floats:
    bands = log_mel * np.float32(10 / np.log(10))
    raised: Floats = np.maximum(bands, bands.max(axis=1, keepdims=True) - _DEPTH)
    return raised


def heard(bands: Floats) -> Bools:
    """The frames that are not digital silence, in which every band lies at the same floor."""
    return np.asarray(np.ptp(bands, axis=1) > 0.01)


def power_mean(bands: Floats, axis: int) -> Floats:
    """Of values in dB, in dB."""
    top = bands.max()
    mean: Floats = top + 10 * np.log10(np.exp((bands - top) * (np.log(10) / 10)).mean(axis=axis))
    return mean
