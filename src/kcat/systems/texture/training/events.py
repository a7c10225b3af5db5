"""Training the event networks, each without some groups, on which the search is then fitted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, runs, sigmoid
from kcat.core.corpus import OTHERS, Event
from kcat.core.stream import whole
from kcat.data.examples import Example, Examples, seeded
from kcat.learn.network import Network, train_network, windows_for
from kcat.metrics.events import count_events
from kcat.search.graph import compile_graph
from kcat.search.viterbi import Viterbi
from kcat.systems.base import Decoding
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.model import EventHead
from kcat.systems.texture.training.mixtures import STEPS, Mixer

_NETWORKS = 2
_SCENES, _UPDATES = 2_000, 3_500
"""For each network, at most. A small corpus takes as little as a fifth."""
_ENCODED = 0.7
"""The share of those scenes that is made where each must pass through an encoder."""
_ENOUGH = 350
"""The examples that call for all of them."""
_HELD_OUT = 1 / 8
_TRIAL_SCENES = 80
_THRESHOLDS = np.arange(-1.5, 1.1, 0.5)
_PENALTIES = 3.0, 4.0, 6.0, 8.0
_DELAY = 64
"""The most penalty × step. With more, the news of an event would come too late."""
_UNFITTED = EventHead((), threshold=-0.5, penalty=4.0, slope=1.0, intercept=0.0)


def train_events(examples: Examples, filters: Filters, seed: int) -> EventHead:
    held = _held_out(examples.items, seeded(seed, "held out"))
    members = jobs.run(
        lambda at: _member(examples, filters, held[at], seeded(seed, f"network {at}")),
        range(_NETWORKS),
        "Training the event networks",
    )
    head = replace(_UNFITTED, networks=tuple(network for network, _ in members))
    if not (trials := [trial for _, of_network in members for trial in of_network]):
        return head
    scores, truth = (np.concatenate(column) for column in zip(*trials, strict=True))
    return _calibrated(_with_search(head, scores, truth, filters.step), scores, truth)


def _member(
    examples: Examples, filters: Filters, held: set[str], rng: np.random.Generator
) -> tuple[Network, list[tuple[Floats, Bools]]]:
    """A network, and its scores beside the truth for scenes of the groups that it never heard."""
    items = [item for item in examples.items if item.group not in held]
    effort = np.clip(sum(item.variant != OTHERS for item in items) / _ENOUGH, 0.2, 1)
    count, updates = int(_SCENES * effort), int(_UPDATES * effort)
    count = int(count * _ENCODED) if filters.encoder else count
    mixer = Mixer(examples, items, filters.step, rng)

    def draw(mixer: Mixer) -> tuple[Floats, Floats]:
        power, targets = mixer.scene()
        return whole(filters.power_stream(batch=STEPS), power), targets

    def advance(done: float) -> None:
        jobs.advance(done / (count + updates))

    scenes, targets = (np.empty((count, *part.shape), np.float32) for part in draw(mixer))
    for at in range(count):
        scenes[at], targets[at] = draw(mixer)
        advance(1)
    network = train_network(scenes, targets, windows_for(filters.step), updates, rng, advance)
    if not held:
        return network, []
    unheard = [
        item
        for item in examples.items
        if item.group in held or (item.variant == OTHERS and not item.timed)
    ]
    mixer = Mixer(examples, unheard, filters.step, rng)
    alone = replace(_UNFITTED, networks=(network,))
    trials = (draw(mixer) for _ in range(_TRIAL_SCENES))
    return network, [(whole(alone.stream(), rows), shares > 0.5) for rows, shares in trials]


def _held_out(items: Sequence[Example], rng: np.random.Generator) -> list[set[str]]:
    """For each network, the groups to leave out. No class gives up more than a third."""
    groups: dict[str, Counter[str]] = {}
    for item in items:
        if item.variant != OTHERS:
            groups.setdefault(item.group, Counter())[item.variant] += 1
    total = Counter(item.variant for item in items)
    held: list[set[str]] = [set() for _ in range(_NETWORKS)]
    given = [Counter[str]() for _ in held]
    for group in rng.permutation(sorted(groups)).tolist():
        in_group = groups[group]
        for chosen, counts in zip(held, given, strict=True):
            wanted = sum(
                n for label, n in in_group.items() if counts[label] < _HELD_OUT * total[label]
            )
            fits = all(counts[label] + n <= total[label] / 3 for label, n in in_group.items())
            if fits and wanted > in_group.total() / 2:
                chosen.add(group)
                counts += in_group
                break
    return held


def _with_search(head: EventHead, scores: Floats, truth: Bools, step: int) -> EventHead:
    """The threshold and penalty that find the most true time, and the most true onsets."""
    reference = [
        Event(start, stop, str(column))
        for column, active in enumerate(truth.T)
        for start, stop in runs(active).tolist()
    ]

    labels = {str(column): column for column in range(truth.shape[1])}

    def merit(setting: tuple[float, float]) -> float:
        threshold, penalty = setting
        found = []
        for loop in replace(head, threshold=threshold, penalty=penalty).loops(labels, Decoding()):
            search = Viterbi(compile_graph(loop.units))
            path = search.push(scores) + search.flush()
            found += [
                Event(start, stop, loop.variants[unit]) for unit, start, stop, _ in path if unit
            ]
        counts = count_events(reference, found, collar=2, onset_only=True)
        return counts.foverlap + counts.event_f1

    penalties = [penalty for penalty in _PENALTIES if penalty * step <= _DELAY]
    # Of the settings that do about equally well, the wariest raises the fewest false alarms.
    merits = {setting: merit(setting) for setting in product(_THRESHOLDS.tolist(), penalties)}
    threshold, penalty = max(
        s for s, value in merits.items() if value >= max(merits.values()) - 0.005
    )
    return replace(head, threshold=threshold, penalty=penalty)


def _calibrated(head: EventHead, scores: Floats, truth: Bools) -> EventHead:
    """Logistic regression on the steps that are anywhere near an event."""
    near = scores[:, :-1] > head.threshold - 1
    inputs = np.column_stack([scores[:, :-1][near], np.ones(near.sum())])
    line = prior = np.array([head.slope, head.intercept])
    pull = STEPS / 4  # towards the network's own odds; neighbouring steps are far from independent
    curvature = inputs.T @ inputs / 4 + pull * np.eye(2)
    for _ in range(100):
        gradient = inputs.T @ (sigmoid(inputs @ line) - truth[near]) + pull * (line - prior)
        line = line - np.linalg.solve(curvature, gradient)
    return replace(head, slope=float(line[0]), intercept=float(line[1]))
