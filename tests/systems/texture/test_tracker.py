"""The tracker, with a verifier that reads each class's score off the step features."""

import math
from itertools import pairwise

import numpy as np
import pytest

from kcat.systems.base import Candidate
from kcat.systems.texture.settings import STEP
from kcat.systems.texture.tracking import Tracker

CLASSES, GAP, FRAMES = ("a", "b"), 40, 3200


class Reader:
    classes, gaps = CLASSES, np.array([GAP, GAP])

    def score(self, steps, column):
        return np.array([rows[:, column].max() for rows in steps])

    def threshold(self, column, false_alarms):
        return 0.5

    def confidence(self, column, score):
        return score


def world(*sounds):
    """The power and the features of sounds, each given by its label, frames and score."""
    power, features = np.ones((FRAMES, 4)), np.zeros((FRAMES // STEP, 2))
    for label, start, stop, score in sounds:
        power[start:stop, CLASSES.index(label)] = 100
        features[start // STEP : -(-stop // STEP), CLASSES.index(label)] = score
    return power, features


def updates(candidates, heard, block, *, step=STEP, single_track=False, odds=5.0):
    """Gives the tracker and what it has ended, after every so many steps and at the end."""
    tracker = Tracker(Reader(), dict.fromkeys(CLASSES, step), single_track)
    power, features = heard
    certain = 0
    for first in range(0, len(features), block):
        list(tracker.power.push(power[first * STEP : (first + block) * STEP]))
        list(tracker.features.push(features[first : first + block]))
        list(tracker.odds.push(np.full((block * STEP // step, len(CLASSES)), odds)))
        last = first + block >= len(features)
        before, certain = certain, math.inf if last else (first + block - 1) * STEP
        news = [
            Candidate(label, start, min(stop, certain), stop <= certain)
            for label, start, stop in candidates
            if start < certain and stop > before
        ]
        yield tracker, tracker.update(news, lambda label, certain=certain: certain)


def track(candidates, heard, block=1, **options):
    return sorted(e for _, ended in updates(candidates, heard, block, **options) for e in ended)


def found_exactly(*sounds, **options):
    return track([sound[:3] for sound in sounds], world(*sounds), **options)


def test_a_candidate_gets_its_borders_on_the_frames_and_its_best_score():
    heard = world(("a", 101, 157, 0.7), ("a", 130, 140, 0.9))
    assert track([("a", 104, 160)], heard) == [("a", 101, 157, 0.9)]


def test_the_borders_of_a_short_class_are_those_of_its_fine_steps():
    assert track([("a", 104, 114)], world(("a", 101, 117, 0.9)), step=2) == [("a", 104, 114, 0.9)]


def test_a_class_that_the_detector_doubts_loses_score():
    [(*_, score)] = found_exactly(("a", 80, 160, 0.9), odds=-3.0)
    assert score == pytest.approx(0.75)


def test_the_pieces_of_one_sound_are_joined():
    pieces = ("a", 80, 160, 0.7), ("a", 160 + GAP, 280, 0.9)
    assert found_exactly(*pieces) == [("a", 80, 280, 0.9)]


def test_repeats_stay_apart():
    repeats = ("a", 80, 160, 0.7), ("a", 160 + GAP + STEP, 280, 0.9)
    assert found_exactly(*repeats) == [*repeats]


def test_an_unlikely_candidate_does_not_lengthen_the_event_after_it():
    sounds = ("a", 80, 160, 0.2), ("a", 192, 280, 0.9)
    assert found_exactly(*sounds) == [*sounds]


def test_classes_may_overlap_and_are_never_joined():
    sounds = ("a", 80, 160, 0.7), ("b", 120, 240, 0.9)
    assert found_exactly(*sounds) == [*sounds]


def test_on_a_single_track_nothing_is_joined_or_moved():
    candidates = [("a", 104, 160), ("b", 160, 176), ("a", 176, 240)]
    found = track(candidates, world(("a", 101, 243, 0.9)), single_track=True)
    assert [event[:3] for event in found] == sorted(candidates)


def test_an_endless_candidate_is_an_event_only_around_its_good_windows():
    found = track([("a", 0, FRAMES)], world(("a", 0, FRAMES, 0.1), ("a", 1200, 1600, 0.9)))
    assert [event.confidence for event in found] == [0.1, 0.9, 0.1]
    assert 950 <= found[1].start <= 1200 and 1600 <= found[1].stop <= 1850


def test_a_sounding_event_is_known_early_and_ends_soon_after_its_gap():
    steps = updates([("a", 80, 800)], world(("a", 80, 800, 0.9)), 1)
    states = [(tracker.sounding(), ended) for tracker, ended in steps]
    known = next(at for at, (sounding, _) in enumerate(states) if sounding)
    closed = next(at for at, (_, ended) in enumerate(states) if ended)
    assert known * STEP < 80 + 50 and 800 + GAP <= closed * STEP < 800 + GAP + 30
    assert {(s.start, s.confidence) for sounding, _ in states for s in sounding} == {(80, 0.9)}


def test_memory_does_not_grow_with_an_endless_event():
    steps = updates([("a", 0, FRAMES)], world(("a", 0, FRAMES, 0.9)), 1)
    assert max(len(tracker.power._rows) for tracker, _ in steps) < 700


def random_scene(seed):
    """Candidates of any length, and sounds that have nothing to do with them."""
    rng, candidates = np.random.default_rng(seed), []
    for label in CLASSES:
        borders = STEP * rng.choice([1, 2, 5, 12, 70], 60).cumsum().reshape(-1, 2)
        candidates += [(label, *pair) for pair in borders.tolist() if pair[1] <= FRAMES]
    power = rng.lognormal(0, 2, (FRAMES // 5, 4)).repeat(5, axis=0)
    return candidates, (power, rng.random((FRAMES // STEP, 2)) ** 30)


@pytest.mark.parametrize("seed", range(20))
def test_events_of_one_class_never_overlap_however_the_stream_is_cut(seed):
    found = track(*random_scene(seed))
    assert len(found) > 3
    assert all(0 <= event.start < event.stop <= FRAMES for event in found)
    assert all(a.stop <= b.start for a, b in pairwise(found) if a.label == b.label)
    for block in 7, FRAMES:
        assert track(*random_scene(seed), block) == found
