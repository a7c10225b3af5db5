"""Training k-NN: keeping the windows, and the covariance that all classes share."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.moments import whitener
from kcat.model.knn import KnnModel
from kcat.scorers.knn import summarise
from kcat.train.examples import Example, Examples
from kcat.train.settings import Settings

_STEADY = 5.0
"""Seconds of votes that a change of scene must outweigh."""

Windows = dict[Example, Floats]


def train_knn(examples: Examples, system: str, settings: Settings, known: Windows) -> KnnModel:
    """The windows of examples in `known` are taken from there, and new ones added to it."""
    period = examples.archive.front_end.period
    window = max(1, round(settings.window / period))
    if examples.transform:
        known = {}
    for item in examples.items:
        if item not in known and item.parts:
            known[item] = _windows(examples, item, window)
    by_variant = [
        np.concatenate([known[item] for item in items if item.parts])
        for items in examples.by_variant.values()
    ]
    points = np.concatenate(by_variant)
    centre = points.mean(axis=0)
    within = np.concatenate([own - own.mean(axis=0) for own in by_variant]).astype(np.float64)
    # A trace of the overall variance keeps the values on which each class agrees with itself.
    covariance = within.T @ within / len(within) + 1e-4 * np.diag(points.var(axis=0))
    white = whitener(covariance).astype(np.float32)
    return KnnModel(
        system,
        examples.archive.front_end,
        examples.dictionary,
        window,
        settings.neighbours,
        centre,
        white,
        (points - centre) @ white.T,
        np.arange(len(by_variant)).repeat([len(own) for own in by_variant]),
        penalty=examples.steady(_STEADY) / window,
        transform=examples.transform,
    )


def _windows(examples: Examples, item: Example, window: int) -> Floats:
    """A last window counts if it is over half full, or the only one."""
    blocks = []
    for part in item.parts:
        stop = min(part.stop, part.start + window * max(1, round(part.length / window)))
        for piece in part._replace(stop=stop).pieces(window * max(1, 8192 // window)):
            blocks.append(summarise(examples.read(piece), window))
    return np.concatenate(blocks)
