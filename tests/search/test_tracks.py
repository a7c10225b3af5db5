"""Tracks that sleep, against the same tracks searched at every step."""

import math

import numpy as np
import pytest
import toy

from kcat.search.graph import START, Unit, compile_graph, one_state
from kcat.search.tracks import Track, Tracks
from kcat.search.viterbi import Viterbi

LEVELS = {"a": -1.5, "b": 0.0, "c": 1.0}
STEPS = 600


def tracks(*, sleeping, patience=None):
    silence, made = Unit([len(LEVELS)], one_state(), {START: 0.0}), []
    for column, (label, level) in enumerate(LEVELS.items()):
        graph = compile_graph([silence, Unit([column], one_state(-level), {START: -3.0})])
        made.append(Track(graph, [None, label], 60.0, (column, level) if sleeping else None))
    return Tracks(made, patience)


def noisy_scores(rng):
    """Each class is mostly far below its level, and at times near or above it."""
    means = rng.choice([-8, -1, 2], (STEPS // 10, 3), p=[0.7, 0.15, 0.15]).repeat(10, axis=0)
    scores = rng.normal(means, 2) + list(LEVELS.values())
    return np.pad(scores, ((0, 0), (0, 1))).astype(np.float32)


def run(search, blocks):
    found = [event for block in blocks if len(block) for event in search.push(block, None)]
    return sorted(event[:3] for event in found + search.flush())


@pytest.mark.parametrize("patience", [None, 4])
@pytest.mark.parametrize("pieces", [0, 40, 2000])
@pytest.mark.parametrize("seed", range(3))
def test_sleeping_changes_no_event(seed, pieces, patience):
    rng = np.random.default_rng(seed)
    scores = noisy_scores(rng)
    expected = run(tracks(sleeping=False, patience=patience), [scores])
    assert len(expected) > 20
    assert run(tracks(sleeping=True, patience=patience), toy.cut(scores, rng, pieces)) == expected


def test_only_the_tracks_with_news_are_searched(monkeypatch):
    searched, push = [], Viterbi.push
    monkeypatch.setattr(Viterbi, "push", lambda *args: searched.append(1) or push(*args))
    scores = np.tile(np.float32([-8, -8, -8, 0]), (STEPS, 1))
    scores[300:310, 1] = 5
    assert run(tracks(sleeping=True), scores[:, None]) == [("b", 300, 310)]
    assert 10 <= len(searched) < 20


@pytest.mark.parametrize("seed", range(3))
def test_what_is_open_or_settled_is_never_taken_back(seed):
    search, found, opened = tracks(sleeping=True), [], []
    settled = dict.fromkeys(LEVELS, 0)
    for row in noisy_scores(np.random.default_rng(seed)):
        found += (ended := search.push(row[None], None))
        opened += search.open()
        assert all(event.stop >= settled[event.label] for event in ended + search.open())
        before, settled = settled, {label: search.settled(label) for label in LEVELS}
        assert all(settled[label] >= before[label] for label in LEVELS)
        assert search.settled(None) == min(settled.values())
    stops = {(event.label, event.start): event.stop for event in found + search.flush()}
    assert opened and all(event.stop <= stops[event.label, event.start] for event in opened)
    assert search.settled(None) == math.inf
