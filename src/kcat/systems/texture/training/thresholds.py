"""From held-out scores to thresholds and calibrated confidences."""

from collections.abc import Sequence

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.learn.logistic import logistic_line
from kcat.systems.texture import background
from kcat.systems.texture.settings import VERIFIER

_USUAL_SPREAD = 0.22
"""The spread of a class's false alarms on average, as a share of their scores. A fit leans half
towards it."""
_NEAR = 0.135
"""Scores further below their threshold are seldom given out, and are not calibrated."""
_USUAL_LINE = 20.0, 0.0
"""The slope and intercept of the confidence, where nothing can be held out to fit them."""
_MOST_CLIP_FALSE_ALARMS = 10.0


def tail(peaks: Floats, sources: Ints, hours: float) -> tuple[float, float]:
    """The score that unknown sound reaches once an hour, and the spread of scores around there.

    `peaks` are those of excerpts that stand for so many `hours`. The highest fall off about
    exponentially, so a line is fitted to them against the logarithm of their rank. Each source
    counts once, as one recording may happen to hold the very sound.
    """
    worst = np.full(sources.max() + 1, -np.inf)
    np.maximum.at(worst, sources, peaks)
    top = np.sort(worst)[::-1][: VERIFIER.tail]
    log_rates = np.log((np.arange(len(top)) + 0.5) / hours)
    spread = (_USUAL_SPREAD * top.mean() - np.polyfit(log_rates[2:], top[2:], 1)[0]) / 2
    return float(np.mean(top[2:] + spread * log_rates[2:])), float(spread)


def calibration(classes: Sequence[tuple[Floats, Floats]], hours: float) -> tuple[float, float]:
    """The slope and intercept that turn a score above its threshold into log-odds.

    Each class gives such scores of its held-out events, and of `hours` of unknown excerpts. They
    are weighted as in a stream with `events_an_hour` of each class.
    """
    scores, truth, weights = [], [], []
    for events, unknown in (pair for pair in classes if len(pair[0])):
        for found, true, weight in (
            (events, 1.0, VERIFIER.events_an_hour / len(events)),
            (unknown, 0.0, 1 / hours),
        ):
            near = found[found > -_NEAR]
            scores += [near]
            truth += [np.full(len(near), true)]
            weights += [np.full(len(near), weight)]
    if not scores:
        return _USUAL_LINE
    flat, wanted, counts = map(np.concatenate, (scores, truth, weights))
    slope, intercept = logistic_line(flat, wanted, counts, _USUAL_LINE, pull=(0.01, 0.5))
    return max(slope, _USUAL_LINE[0] / 4), intercept


def clip_false_alarms(classes: int) -> float:
    """The rate for each class at which, among them, they accept few unknown clips."""
    clips_an_hour = 3600 / background.SECONDS
    return min(VERIFIER.accepted * clips_an_hour / classes, _MOST_CLIP_FALSE_ALARMS)
