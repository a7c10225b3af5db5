"""The systems named `knn-FEATURES`. Training keeps the windows, and their shared covariance."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.moments import whitener
from kcat.core.options import pop_fields, require_positive, require_whole
from kcat.data.example import Example
from kcat.data.examples import Examples
from kcat.systems.base import System, Trained
from kcat.systems.knn.model import KnnModel
from kcat.systems.knn.neighbours import summarise
from kcat.systems.transforms import Projection, split_features

_STEADY = 5.0
"""Seconds of votes that a change of scene must outweigh."""


@dataclass(frozen=True)
class KnnSettings:
    neighbours: int = 1
    window: float = 1.0
    """Seconds that each mean and deviation cover."""

    def __post_init__(self) -> None:
        require_whole("neighbours", self.neighbours, 1)
        require_positive("window", self.window, 600)


@dataclass(frozen=True, eq=False)
class KnnSystem(System):
    settings: KnnSettings
    projection: Projection | None
    cache: dict[Example, Floats] = field(default_factory=dict)
    """The summarised windows of examples that several folds share."""

    NAMES = ("knn-bands",)

    @classmethod
    def named(cls, name: str, seed: int, options: dict[str, Any]) -> Self | None:
        classifier, _, rest = name.partition("-")
        if classifier != "knn" or not rest:
            return None
        features, projection = split_features(rest, options)
        return cls(
            name, features, seed, KnnSettings(**pop_fields(options, KnnSettings)), projection
        )

    def prepare_folds(self, examples: Examples, *, leave_one_out: bool) -> None:
        if not self.projection:
            self.cache.update(self._summaries(examples))

    def train(self, examples: Examples, *, continuous: bool = True) -> Trained:
        examples.require_solo()
        if self.projection:
            examples = self.projection.applied_to(examples, self.seed)
        summaries, window = self._summaries(examples), self._window(examples)
        by_variant = [
            np.concatenate([summaries[item] for item in items if item.parts])
            for items in examples.by_variant.values()
        ]
        points = np.concatenate(by_variant)
        centre = points.mean(axis=0)
        within = np.concatenate([rows - rows.mean(axis=0) for rows in by_variant]).astype(
            np.float64
        )
        # A trace of the overall variance keeps the values on which each class agrees with itself.
        covariance = within.T @ within / len(within) + 1e-4 * np.diag(points.var(axis=0))
        white = whitener(covariance).astype(np.float32)
        model = KnnModel(
            self.name,
            examples.archive.front_end,
            examples.dictionary,
            examples.scenes,
            window,
            self.settings.neighbours,
            centre,
            white,
            (points - centre) @ white.T,
            np.arange(len(by_variant)).repeat([len(rows) for rows in by_variant]),
            penalty=examples.steady(_STEADY) / window,
            transform=examples.transform,
            audio_rates=examples.audio_rates,
        )
        return Trained(model)

    def _window(self, examples: Examples) -> int:
        return max(1, round(self.settings.window / examples.archive.front_end.period))

    def _summaries(self, examples: Examples) -> dict[Example, Floats]:
        window = self._window(examples)
        return {
            item: self.cache[item] if item in self.cache else _summarise(examples, item, window)
            for item in examples.items
            if item.parts
        }


def _summarise(examples: Examples, item: Example, window: int) -> Floats:
    """A row for each window of an example. The last counts if it is over half full, or alone."""
    blocks = []
    for part in item.parts:
        stop = min(part.stop, part.start + window * max(1, round(part.length / window)))
        for piece in part._replace(stop=stop).pieces(window * max(1, 8192 // window)):
            blocks.append(summarise(examples.read(piece), window))
    return np.concatenate(blocks)


SYSTEM = KnnSystem
