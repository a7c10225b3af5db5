"""The windows of steps in which the verifier looks at an event, and the vector of each."""

from collections.abc import Iterator
from itertools import chain, count

import numpy as np

from kcat.core.arrays import Floats, Ints, mean_weights
from kcat.systems.texture.features.steps import LEVEL_COLUMNS

LONGEST = 25
"""Steps in a window at most: two seconds."""
_FIRST_CHECKS = 3, 5, 7, 9, 12, 15, 19
"""Steps after its start at which an event is first looked at, so that a clear one is soon sure."""
_HOP = 8
"""Steps between the later looks."""
_LIKELY_AGES = 5, 12


def checkpoints(start: int) -> Iterator[int]:
    """The steps, without end, at which an event that began at step `start` is looked at."""
    return (start + age for age in chain(_FIRST_CHECKS, count(LONGEST - 1, _HOP)))


def window_until(start: int, stop: int) -> tuple[int, int]:
    """The latest steps of an event, from the one before its start if that is still near."""
    return max(0, start - 1, stop - LONGEST), stop


def windows_of(start: int, stop: int, steps: int) -> list[tuple[int, int]]:
    """Every window of an event that is over, in a recording of so many `steps`."""
    ends = []
    for end in checkpoints(start):
        if end > stop:
            break
        ends.append(end)
    return [window_until(start, end) for end in dict.fromkeys([*ends, min(stop + 1, steps)])]


def likely_windows(power: Floats, step: int, starts: int) -> list[tuple[int, int]]:
    """Windows for audio whose events are not known: all through it, and at its clearest onsets."""
    steps = -(-len(power) // step)
    later = range(min(LONGEST, steps), steps + 1, LONGEST // 2)
    windows = [window_until(0, end) for end in later]
    for start in onsets(power, step)[:starts].tolist():
        windows += [window_until(start, min(start + age, steps)) for age in _LIKELY_AGES]
    return list(dict.fromkeys(windows))


def onsets(power: Floats, step: int) -> Ints:
    """The steps at which mel power rises, the steepest rise first."""
    loudness = np.add.reduceat(power, range(0, len(power), step)) ** 0.2
    rise = (
        np.diff(loudness, axis=0, prepend=loudness.min(axis=0, keepdims=True)).clip(0).sum(axis=1)
    )
    padded = np.pad(rise, 1)
    peaks = np.flatnonzero((rise >= padded[:-2]) & (rise > padded[2:]))
    return peaks[np.argsort(-rise[peaks], kind="stable")]


def pooled(rows: Floats) -> Floats:
    """The mean, deviation and peak of a window's step features, but for those that gain changes."""
    rows = np.concatenate([rows[:, : LEVEL_COLUMNS.start], rows[:, LEVEL_COLUMNS.stop :]], axis=1)
    mean = (weights := mean_weights(len(rows))) @ rows
    return np.concatenate([mean, np.sqrt(weights @ np.square(rows - mean)), rows.max(axis=0)])


def width_of(values: int) -> int:
    """The number of step features that `pooled` turns into so many values."""
    return values // 3 + LEVEL_COLUMNS.stop - LEVEL_COLUMNS.start
