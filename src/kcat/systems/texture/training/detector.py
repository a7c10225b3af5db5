"""Training the networks that propose events, each on its own mixtures."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import OTHERS
from kcat.core.stream import whole
from kcat.data.example import Example
from kcat.data.examples import Examples, seeded
from kcat.learn.network import Network, train_network
from kcat.systems.texture.detector import Detector
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import StepFeatures
from kcat.systems.texture.settings import DETECTOR, MIXTURES, STEP
from kcat.systems.texture.training.mixtures import Mixer, events_in


def steps_of(examples: Examples) -> dict[str, int]:
    """The step of each class's detector. The short classes share that of the shortest."""
    lengths = {label: _median_length(items) for label, items in _sounds(examples)}
    fine = int(np.clip(2 ** np.round(np.log2(min(lengths.values()) / 8)), 1, STEP // 4))
    return {label: fine if length < DETECTOR.short else STEP for label, length in lengths.items()}


def gaps_of(examples: Examples) -> Ints:
    """For each class but `others`, the longest pause in frames that lies within one event."""
    gaps = []
    for _, items in _sounds(examples):
        gap = min(DETECTOR.gap * _median_length(items), MIXTURES.pause)
        timed = sorted(item.whole for item in items if item.timed)
        repeats = [b.start - a.stop for a, b in pairwise(timed) if a.recording == b.recording]
        gaps.append(min(gap, np.quantile(repeats, 0.05) / 2) if repeats else gap)
    return np.array(gaps).astype(int)


def train_detectors(examples: Examples, filters: Filters, seed: int) -> tuple[Detector, ...]:
    """One for each time scale that has a class."""
    steps = steps_of(examples)
    plans = [
        (scale, classes)
        for scale in filters.for_events
        if (classes := tuple(label for label, step in steps.items() if step == scale.step))
    ]

    def train(job: tuple[int, int]) -> Network:
        return _network(examples, filters, *plans[job[0]], seeded(seed, f"network {job}"))

    threshold = np.interp(np.log(len(steps)), np.log(DETECTOR.classes), DETECTOR.thresholds)
    work = list(product(range(len(plans)), range(DETECTOR.networks)))
    networks = iter(jobs.run(train, work, "Training the event networks"))
    return tuple(
        Detector(
            scale.step,
            classes,
            tuple(next(networks) for _ in range(DETECTOR.networks)),
            float(threshold) if scale.step == STEP else DETECTOR.short_threshold,
            DETECTOR.penalty,
        )
        for scale, classes in plans
    )


def pooling_windows(step: int) -> Ints:
    """The first and last step of each window that a network averages, counted from now.

    They look 80 ms ahead, and at the usual step two seconds back.
    """
    if step == STEP:
        return np.array([(0, 0), (1, 1), (-3, 1), (-8, -1), (-24, 1)])
    return np.array([(0, 0), (-2, 2), (1, STEP // step), (-5, -1), (-12, STEP // step)])


def _network(
    examples: Examples,
    filters: Filters,
    scale: StepFeatures,
    classes: tuple[str, ...],
    rng: np.random.Generator,
) -> Network:
    known = sum(len(examples.by_variant[label]) for label in classes)
    effort = np.clip(known / DETECTOR.enough, DETECTOR.least_effort, 1)
    count, updates, plan = DETECTOR.mixtures * effort, int(DETECTOR.updates * effort), DETECTOR.plan
    if known < DETECTOR.enough * DETECTOR.least_effort:
        count, plan = count * DETECTOR.small_mixtures, DETECTOR.small_plan
    count = math.ceil(count * (1 if scale.reduction is None else DETECTOR.encoded))
    mixer = Mixer(examples, filters, scale.step, rng)

    def draw() -> tuple[Floats, Floats]:
        mixture = mixer.draw()
        rows = whole(filters.step_stream(scale, batch=MIXTURES.steps), mixture.power)
        return rows, mixer.targets(mixture, classes)

    def advance(done: float) -> None:
        jobs.advance(done / (count + updates))

    features, targets = (np.empty((count, *part.shape), np.float32) for part in draw())
    for at in range(count):
        features[at], targets[at] = draw()
        advance(1)
    windows = pooling_windows(scale.step)
    return train_network(features, targets, windows, updates, rng, advance, plan)


def _sounds(examples: Examples) -> Iterator[tuple[str, tuple[Example, ...]]]:
    return ((label, items) for label, items in examples.by_variant.items() if label != OTHERS)


def _median_length(items: tuple[Example, ...]) -> float:
    """In frames, of each example's longest event: a stray click in a clip is no measure of it."""
    return float(np.median([max(event.length for event in events_in(item)) for item in items]))
