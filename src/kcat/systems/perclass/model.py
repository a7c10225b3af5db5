"""A model that gives each frame to the variant whose ICA density explains it best."""

import math
from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats, softmax
from kcat.core.corpus import OTHERS
from kcat.core.stream import Stream, Windowed
from kcat.features.transform import FilterImages, Transform
from kcat.io import hdf5
from kcat.search.graph import START, Unit, one_state
from kcat.systems.base import ClipScorer, ClipScores, Decoding, Loop, Model
from kcat.systems.perclass.density import IcaDensity

_PAUSE_WEIGHT = math.log(0.01)
"""The log prior of a pause, against that of a variant."""


@dataclass(frozen=True, eq=False)
class PerClassModel(Model):
    stacking: Transform
    """Stacks frames and standardises their values, alike for all variants."""
    densities: tuple[IcaDensity, ...]
    """In the order of the dictionary's variants."""
    pauses: tuple[IcaDensity, ...]
    """For the silence in and around clips. They are background, and never an answer."""
    penalty: float

    def prepare(self) -> Stream:
        return self.stacking.stream()

    def clip_scorer(self) -> ClipScorer:
        return _ClipScorer(self)

    def scorer(self) -> Stream:
        return Windowed(self.score)

    def score(self, frames: Floats) -> Floats:
        """The log-likelihood under each variant, then each pause.

        It is divided by the context, as every frame is part of so many stacks.
        """
        columns = [density.score(frames) for density in self.densities + self.pauses]
        return np.column_stack(columns) / self.stacking.context

    def posteriors(self, scores: Floats) -> Floats:
        return softmax(scores)[:, : len(self.densities)] @ self.dictionary.membership

    def loops(self, decoding: Decoding) -> list[Loop]:
        penalty, dictionary = decoding.penalty_or(self.penalty), self.dictionary
        units = [
            Unit([column], one_state(), {START: 0.0}, support=support)
            if dictionary.classes[support] == OTHERS
            else Unit(
                [column],
                one_state(decoding.bonus(dictionary.classes[support])),
                {START: -penalty},
                support=support,
            )
            for column, support in enumerate(dictionary.class_indices)
        ]
        pauses = range(len(units), len(units) + len(self.pauses))
        units += [Unit([column], one_state(), {START: _PAUSE_WEIGHT}) for column in pauses]
        return [Loop(units, [*dictionary.variants, *[OTHERS] * len(pauses)], penalty)]

    def facts(self) -> dict[str, str]:
        sources, values = self.densities[0].axes.shape
        return {
            "sources": f"{sources} for each variant, in {values} stacked values",
            "insertion penalty": f"{self.penalty:.4g}",
        }

    def filter_images(self) -> list[FilterImages]:
        return [
            FilterImages.of_stacked(
                f"ICA unmixing of {variant}",
                density.unmixing @ density.axes @ self.stacking.unmixing,
                self.front_end,
                self.stacking.context,
            )
            for variant, density in zip(self.dictionary.variants, self.densities, strict=True)
        ]


class _ClipScorer:
    """Each variant's mean log-likelihood. A frame that a pause explains speaks for no variant."""

    def __init__(self, model: PerClassModel) -> None:
        self._model = model
        self._sum, self._frames, self._sounding = np.zeros(len(model.densities)), 0, 0

    def push(self, frames: Floats) -> None:
        for block in self._model.scorer().push(frames):
            variants, pauses = np.split(block, [len(self._sum)], axis=1)
            pause = pauses.max(axis=1, keepdims=True, initial=-np.inf) + _PAUSE_WEIGHT
            self._sum += np.maximum(variants, pause).sum(axis=0, dtype=np.float64)
            self._frames += len(block)
            self._sounding += int((variants > pause).any(axis=1).sum())

    def finish(self) -> ClipScores:
        scores = self._sum / self._frames
        return ClipScores(scores, bool(softmax(scores).max() >= 0.5), silent=not self._sounding)


KINDS = (hdf5.Kind("perclass", PerClassModel),)
