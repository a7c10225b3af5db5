"""Thresholds and confidences, from scores whose distribution is known."""

import numpy as np
import pytest

from kcat.core.arrays import softmax
from kcat.systems.texture.settings import VERIFIER
from kcat.systems.texture.training import thresholds
from kcat.systems.texture.training.clips import calibrate

EXCERPTS, HOURS = 2000, 2.0


@pytest.mark.parametrize("inverse_temperature", [3, 12])
def test_a_known_temperature_is_recovered(inverse_temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.2, (3000, 4))
    truth = rng.multinomial(1, softmax(inverse_temperature * scores)).argmax(axis=1)
    fitted, min_score = calibrate(scores, truth)
    assert fitted == pytest.approx(inverse_temperature, rel=0.15)
    assert 0.02 < (scores.max(axis=1) < min_score).mean() < 0.2


def test_faultless_examples_give_more_confidence_the_more_there_are():
    def confidence(count):
        truth = np.arange(count) % 3
        scores = np.eye(3)[truth] - 1 / 3
        return softmax(calibrate(scores, truth)[0] * scores[0])[0]

    assert 0.8 < confidence(6) < confidence(60) < confidence(600) < 0.9999


def test_with_nothing_held_out_a_clear_clip_is_still_confident_and_accepted():
    inverse_temperature, min_score = calibrate(np.empty((0, 3)), np.empty(0, int))
    clear = np.array([2, -1, -1]) / 3
    assert softmax(inverse_temperature * clear)[0] > 0.9 and 0 < min_score < clear[0]


def exponential(spread, seed):
    """Peaks that pass 0.4 once an hour."""
    peaks = np.random.default_rng(seed).exponential(spread, EXCERPTS)
    return 0.4 + peaks - spread * np.log(EXCERPTS / HOURS)


def usual_spread():
    """The spread that is the usual share of its own highest scores, for a threshold of 0.4."""
    log_rate = np.log((np.arange(VERIFIER.tail) + 0.5) / HOURS).mean()
    return 0.4 / (1 / thresholds._USUAL_SPREAD + log_rate)


def fitted_tail(spread):
    sources = np.arange(EXCERPTS)
    fits = [thresholds.tail(exponential(spread, seed), sources, HOURS) for seed in range(30)]
    return np.mean(fits, axis=0)


def test_an_exponential_tail_is_recovered():
    level, spread = fitted_tail(usual := usual_spread())
    assert spread == pytest.approx(usual, rel=0.1)
    assert level == pytest.approx(0.4, abs=usual / 4)  # within 30% of the rate


@pytest.mark.parametrize("factor", [0.5, 2])
def test_an_unusual_spread_is_drawn_towards_the_usual_one(factor):
    found = fitted_tail(factor * usual_spread())[1] / usual_spread()
    assert 0.15 < (found - 1) / (factor - 1) < 1


def test_one_recording_of_the_very_sound_barely_moves_the_threshold():
    peaks, sources = exponential(0.045, 0), np.arange(EXCERPTS) // 10
    plain = thresholds.tail(peaks, sources, HOURS)
    peaks[sources == 7] = 1.0
    assert thresholds.tail(peaks, sources, HOURS) == pytest.approx(plain, abs=0.025)


@pytest.mark.parametrize(("slope", "intercept"), [(12, 1.0), (35, -0.5)])
def test_a_known_line_is_recovered(slope, intercept):
    """Between two normal distributions of one variance, the log-odds are a line."""
    rng, classes, deviation, hours = np.random.default_rng(0), [], 0.08, 50
    apart = slope * deviation**2
    middle = -intercept / slope
    for _ in range(40):
        events = rng.normal(middle + apart / 2, deviation, 300)
        unknown = rng.normal(middle - apart / 2, deviation, round(VERIFIER.events_an_hour * hours))
        classes.append((events, unknown))
    found = thresholds.calibration(classes, hours)
    assert found[0] == pytest.approx(slope, rel=0.1)
    assert found[1] == pytest.approx(intercept, abs=0.15)


@pytest.mark.parametrize(
    "events", [[], [0.5] * 50, [-0.1] * 50, [-1.0] * 50], ids=["none", "clear", "faint", "lost"]
)
def test_confidence_rises_with_the_score_whatever_was_held_out(events):
    unknown = np.r_[exponential(0.045, 0) - 0.4, -np.inf]
    slope, intercept = thresholds.calibration([(np.array(events), unknown)] * 5, HOURS)
    assert 1 < slope < 200 and abs(intercept) < 10


def test_the_more_classes_the_less_each_may_accept_of_unknown_clips():
    rates = [thresholds.clip_false_alarms(classes) for classes in (1, 10, 100)]
    assert rates[0] >= rates[1] > rates[2] > 0
