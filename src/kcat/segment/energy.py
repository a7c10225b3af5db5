"""Energy-based segmentation (Kraft 2005, 3.3.2): a sound is what rises above the background."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kcat.core.arrays import Floats, Ints, runs
from kcat.segment.bands import power_mean

THRESHOLD = 4.0
"""The dB above the background at which a sound starts."""
_BACKGROUND = 0.1
"""The quietest frames, as a share of all, that are taken for the background."""
_CONFIRM = 3.0
"""A sound must peak this many dB above the threshold, which steady noise does not."""
_VALLEY = 15.0
_REACH = 5
"""A frame `_VALLEY` dB below the peaks within so many frames on both sides is a break."""


def salience(bands: Floats) -> Floats:
    """Each frame's power over the background's, in dB, with every band weighted alike.

    So a hum does not hide the sounds in other bands, and the gain cancels.
    """
    level = bands.mean(axis=1)
    background = power_mean(bands[level <= np.quantile(level, _BACKGROUND)], axis=0)
    return power_mean(bands - background, axis=1)


def bursts(bands: Floats, threshold: float, *, alone: bool) -> Ints:
    """Start and stop of each stretch above the threshold, shape (stretches, 2).

    Frames that stand `alone` in digital silence are one sound, if they are steady throughout.
    """
    level = _without_valleys(salience(bands))
    parts = runs(level > threshold)
    confirmed = np.r_[0, np.cumsum(level > threshold + _CONFIRM)]
    parts = parts[confirmed[parts[:, 1]] > confirmed[parts[:, 0]]]
    return np.array([[0, len(bands)]]) if alone and not len(parts) else parts


def typical_length(parts: Sequence[Ints]) -> int:
    """Half of the sounding time lies in parts no longer than this. With no parts, it is 0."""
    lengths = np.sort(np.concatenate([[0], *(np.diff(borders).ravel() for borders in parts)]))
    return int(lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)])


def _without_valleys(level: Floats) -> Floats:
    """The level, but 0 at the bottom of each deep dip: fast notes never reach the background."""
    peaks = sliding_window_view(np.pad(level, _REACH), _REACH).max(axis=1)
    rim = np.minimum(peaks[: len(level)], peaks[_REACH + 1 :])
    around = np.pad(level, 1)
    lowest = level <= np.minimum(around[:-2], around[2:])
    return np.where(lowest & (level < rim - _VALLEY), 0, level)
