"""The scene paper's k-NN classifier."""

from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import OTHERS
from kcat.core.stream import Chain, Stream, Windowed
from kcat.features.transform import FilterImages, Transform
from kcat.io import hdf5
from kcat.search.graph import START, Unit, one_state
from kcat.systems.base import ClipScorer, ClipScores, Decoding, Loop, Model
from kcat.systems.knn.neighbours import neighbours, summarise


@dataclass(frozen=True, eq=False)
class KnnModel(Model):
    window: int
    """Frames that each mean and deviation cover."""
    neighbours: int
    centre: Floats
    whitener: Floats
    """Makes the Mahalanobis distance under the classes' shared covariance a Euclidean one."""
    points: Floats
    """The training windows, centred and whitened."""
    variants: Ints
    """Of each point."""
    penalty: float
    """The votes that a change of class costs."""
    transform: Transform | None

    def prepare(self) -> Stream:
        return self.transform.stream() if self.transform else Chain()

    def clip_scorer(self) -> ClipScorer:
        return _ClipScorer(self)

    @property
    def step(self) -> int:
        return self.window

    def scorer(self) -> Stream:
        return Windowed(self._vote, step=self.window)

    def posteriors(self, scores: Floats) -> Floats:
        return scores @ self.dictionary.membership

    def loops(self, decoding: Decoding) -> list[Loop]:
        penalty = decoding.penalty_or(self.penalty)
        units = [
            Unit([at], one_state(), {START: -penalty}, support=index)
            for at, index in enumerate(self.dictionary.class_indices)
        ]
        return [Loop(units, list(self.dictionary.variants), penalty)]

    def facts(self) -> dict[str, str]:
        return {
            "neighbours": str(self.neighbours),
            "window": f"{self.window * self.front_end.period:.3f} s",
            "training windows": str(len(self.points)),
        } | (self.transform.facts() if self.transform else {})

    def filter_images(self) -> list[FilterImages]:
        return self.transform.filter_images() if self.transform else []

    def _vote(self, frames: Floats) -> Floats:
        """Each window's one vote, shape (windows, variants). Under half a window has less.

        It goes to the class with the most neighbours. Nearness counts a little, to settle ties
        here and in the clip.
        """
        queries = (summarise(frames, self.window) - self.centre) @ self.whitener.T
        found, distances = neighbours(queries, self.points, self.neighbours)
        rows, nearness = np.arange(len(queries)), 1e-3 / (1 + distances)
        counts = np.zeros((len(queries), len(self.dictionary.variants)), np.float32)
        np.add.at(counts, (rows[:, None], self.variants[found]), 1 + nearness / self.neighbours)
        winning = self.dictionary.membership.T[(counts @ self.dictionary.membership).argmax(axis=1)]
        votes = np.zeros_like(counts)
        votes[rows, (counts * winning).argmax(axis=1)] = 1 - 1e-3 + nearness.max(axis=1)
        votes[-1] *= min(1, 2 * (len(frames) - rows[-1] * self.window) / self.window)
        return votes


class _ClipScorer:
    """The majority over a clip's windows."""

    def __init__(self, model: KnnModel) -> None:
        self._model, self._scorer = model, model.scorer()
        self._votes = np.zeros(len(model.dictionary.variants))

    def push(self, frames: Floats) -> None:
        self._votes += sum(votes.sum(axis=0) for votes in self._scorer.push(frames))

    def finish(self) -> ClipScores:
        votes = self._votes + sum(votes.sum(axis=0) for votes in self._scorer.flush())
        # A class has the votes of all its variants, and its strongest variant speaks for it.
        of_class = self._model.posteriors(votes)[self._model.dictionary.class_indices]
        scores = np.log(of_class + 1e-6 * votes + 1e-9)
        return ClipScores(scores, bool(of_class.max() >= 0.5 * votes.sum()))


def _from_1(model: hdf5.Tree) -> None:
    model["scenes"] = OTHERS not in model["dictionary"]["labels"]


KINDS = (hdf5.Kind("knn", KnnModel, {1: _from_1}),)
