"""The search against brute force: every way to cut the frames, and every path in each piece."""

import math
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
import toy

from kcat.core.grammar import BEGINNING, Grammar
from kcat.search.align import align
from kcat.search.grammar import restrict
from kcat.search.graph import START, Unit, compile_graph, one_state
from kcat.search.viterbi import Viterbi
from kcat.systems.hmm.topology import Topology

pytestmark = pytest.mark.usefixtures("either_kernel")


def random_transitions(rng, name):
    arcs = Topology.named(name).arcs
    return np.where(arcs, -rng.uniform(0, 2, arcs.shape), -np.inf)


def random_loop(rng, minimum=0):
    shapes = ([0], "gmm"), ([1, 2], "erg2"), ([3, 4], "fwd2")
    return [
        Unit(columns, random_transitions(rng, name), {START: -rng.uniform(0, 2)}, minimum=minimum)
        for columns, name in shapes
    ]


def plain_loop(count, penalty, minimum=0):
    return [Unit([at], one_state(), {START: -penalty}, minimum=minimum) for at in range(count)]


def random_scores(rng, frames, columns=5):
    return rng.normal(0, 2, (frames, columns)).astype(np.float32)


def best_path(scores, transitions):
    """The score and the states of the best way through one HMM."""

    def score(path):
        moves = sum(transitions[move] for move in pairwise([-1, *path, -1]))
        return moves + sum(float(row[state]) for row, state in zip(scores, path, strict=True))

    return max((score(p), p) for p in product(range(scores.shape[1]), repeat=len(scores)))


def best_cut(units, scores, entry):
    """The score and segments of the best path. `entry` weighs a unit after those before it."""

    @cache
    def inside(at, start, stop):
        return best_path(scores[start:stop, units[at].columns], units[at].transitions)[0]

    def cuts(total, past, start):
        if start == len(scores):
            yield total, past
        for at, stop in product(range(len(units)), range(start + 1, len(scores) + 1)):
            score = total + entry(at, past) + inside(at, start, stop)
            yield from cuts(score, [*past, (at, start, stop)], stop)

    return max(cuts(0.0, [], 0))


def decode(units, *blocks, **options):
    search = Viterbi(compile_graph(units), **options)
    segments = [segment for block in blocks for segment in search.push(block)] + search.flush()
    return search.unit_scores().max(), [segment[:3] for segment in segments]


@pytest.mark.parametrize("seed", range(8))
def test_a_loop_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    units, scores = random_loop(rng), random_scores(rng, 6)
    score, segments = best_cut(units, scores, lambda at, past: units[at].sources[START])
    assert decode(units, scores) == (pytest.approx(score), segments)


@pytest.mark.parametrize("seed", range(8))
def test_a_grammar_equals_brute_force_and_looks_through_background(seed):
    rng = np.random.default_rng(seed)
    labels, successors = ["others", "a", "b"], {BEGINNING: {"a": 1}, "a": {"a": 1, "b": 3}}
    if seed % 2:
        successors["b"] = {"a": 2, "b": 0}
    loop, scores = random_loop(rng), random_scores(rng, 6)

    def entry(at, past):
        last = [BEGINNING, *(labels[unit] for unit, _, _ in past if unit)][-1]
        if not at or last not in successors:
            return loop[at].sources[START]
        share = successors[last].get(labels[at], 0) / sum(successors[last].values())
        return math.log(share) - 0.5 if share else -math.inf

    units, origins = restrict(loop, labels, Grammar(successors), 0.5)
    score, segments = decode(units, scores)
    named = [(origins[at], start, stop) for at, start, stop in segments]
    assert (pytest.approx(score), named) == best_cut(loop, scores, entry)


@pytest.mark.parametrize("topology", ["erg2", "erg3", "fwd2", "fwd3"])
def test_alignment_equals_brute_force_in_each_example(topology):
    rng = np.random.default_rng(0)
    transitions, lengths = random_transitions(rng, topology), np.array([4, 1, 6, 2, 5])
    scores = random_scores(rng, lengths.sum(), len(transitions) - 1)
    examples = np.split(scores, lengths.cumsum()[:-1])
    expected = [state for example in examples for state in best_path(example, transitions)[1]]
    assert align(scores, lengths, transitions).tolist() == expected


@pytest.mark.parametrize("beam", [np.inf, 3])
@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_any_size_give_the_same_segments(seed, beam):
    rng = np.random.default_rng(seed)
    units, scores = random_loop(rng, minimum=seed), random_scores(rng, 500)
    whole = decode(units, scores, beam=beam)
    assert decode(units, *toy.cut(scores, rng, 200), beam=beam) == whole


@pytest.mark.parametrize("seed", range(5))
def test_no_finished_segment_is_shorter_than_the_minimum(seed):
    rng = np.random.default_rng(seed)
    _, segments = decode(random_loop(rng, minimum=5), random_scores(rng, 300), beam=10)
    assert len(segments) > 10
    assert min(stop - start for _, start, stop in segments[:-1]) >= 5


def test_a_minimum_length_passes_over_a_blip_and_keeps_an_event():
    truth = np.repeat([0, 1, 0, 1, 0], [20, 1, 20, 8, 20])
    scores = np.where(truth[:, None] == [0, 1], 0, -3)
    assert len(decode(plain_loop(2, 1), scores)[1]) == 5
    assert decode(plain_loop(2, 1, 5), scores)[1] == [(0, 0, 41), (1, 41, 49), (0, 49, 69)]


def test_a_clip_too_short_for_a_unit_goes_to_another_unless_it_is_too_short_for_all():
    def winner(*minima):
        units = [Unit([at], one_state(), {START: 0}, 1, least) for at, least in enumerate(minima)]
        return decode(units, np.tile([0, -1], (3, 1)))[1][0][0]

    assert [winner(3, 0), winner(4, 0), winner(4, 9)] == [0, 1, 0]


def test_the_beam_drops_a_path_that_would_have_won():
    units = [Unit([at], one_state(), {START: 0}, target=1) for at in range(2)]
    scores = np.array([[0, -5], [0, 10]])
    assert decode(units, scores, beam=5.1) == (5, [(1, 0, 2)])
    assert decode(units, scores, beam=4.9) == (0, [(0, 0, 2)])


def test_a_segment_comes_out_once_all_paths_agree_with_its_mean_support():
    search = Viterbi(compile_graph(plain_loop(2, 3)), beam=5)
    assert search.push(np.tile([0, -2], (10, 1)), np.full((10, 1), 0.25)) == []
    assert search.push(np.tile([-9, 0], (4, 1)), np.ones((4, 1))) == [(0, 0, 10, 0.25)]
    assert search.begun() == (1, 10, 14)
    assert search.flush() == [(1, 10, 14, 1.0)]


@pytest.mark.parametrize("seed", range(3))
def test_what_has_begun_is_never_taken_back(seed):
    search, claims, segments = Viterbi(compile_graph(plain_loop(3, 4))), [], []
    for row in random_scores(np.random.default_rng(seed), 300, 3):
        segments += search.push(row[None])
        claims.append(search.begun())
    by_start = {start: (unit, stop) for unit, start, stop, _ in segments + search.flush()}
    sure = [claim for claim in claims if claim[0] is not None]
    assert len(sure) > 50
    for unit, start, until in sure:
        assert by_start[start][0] == unit and until <= by_start[start][1]


@pytest.mark.parametrize("patience", [1, 3, 10, 22])
def test_patience_bounds_the_delay_of_every_border(patience):
    def delays(patience):
        search = Viterbi(compile_graph(plain_loop(4, 6)), patience=patience)
        scores = random_scores(np.random.default_rng(0), 600, 4)
        found = [(s, search.frame) for row in scores for s in search.push(row[None])]
        borders = [segment[1:3] for segment in (*(s for s, _ in found), *search.flush())]
        assert all(one[1] == two[0] for one, two in pairwise([(0, 0), *borders, (600, 600)]))
        return [now - segment[2] for segment, now in found]

    assert max(delays(patience), default=0) <= patience < max(delays(None))


@pytest.mark.parametrize("patience", [0, 1, 4, 9])
def test_a_change_that_shows_only_after_the_patience_is_found_late(patience):
    scores = np.repeat([[0, -1], [-1, 0]], 50, axis=0)
    search = Viterbi(compile_graph(plain_loop(2, 20)), patience=patience)
    first, second = search.push(scores, np.ones((100, 1))) + search.flush()
    assert (first[0], second[0]) == (0, 1)
    assert 70 - patience <= first[2] == second[1] <= 71
    assert [first[3], second[3]] == pytest.approx([1, 1])


def test_memory_does_not_grow_with_the_stream():
    rng = np.random.default_rng(0)
    search, sizes, count = Viterbi(compile_graph(plain_loop(3, 2))), [], 0
    for _ in range(200):
        count += len(search.push(random_scores(rng, 25, 3)))
        sizes.append(len(search._links.parent))
    assert max(sizes) < 400 < count
