"""The thesis's recogniser: an HMM with Gaussian mixtures for each acoustic variant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from kcat.core.arrays import Floats, Ints, below_best, softmax
from kcat.core.corpus import OTHERS
from kcat.core.stream import Chain, Stream, Windowed
from kcat.features.transform import FilterImages, Transform
from kcat.io import hdf5
from kcat.learn.gmm import Mixtures, expand
from kcat.search.graph import START, Graph, Unit, compile_graph, one_state
from kcat.search.viterbi import Viterbi
from kcat.systems.base import ClipScorer, ClipScores, Decoding, Loop, Model
from kcat.systems.hmm.noise import faint_noise
from kcat.systems.hmm.topology import Topology

_PAUSE_WEIGHT = math.log(0.01)
"""Of entering the pause, and of the pause in every state that scores a clip."""
_CLEAR, _STEADY = 20.0, 0.25
"""A clip is more than faint noise if some variant is likelier by this log factor in one frame, or
at all in this share of the frames."""
SCENE_DOUBT = 6.0
"""The most that one frame can say against a scene in a stream, however strange the frame is."""


@dataclass(frozen=True, eq=False)
class Hmm:
    """One variant."""

    topology: Topology
    transitions: Floats
    """Log probabilities, laid out as a `Unit`'s."""
    mixtures: Mixtures
    variance_floor: Floats


@dataclass(frozen=True, eq=False)
class HmmSet:
    """Many HMMs in flat arrays, which load and score far faster than each on its own."""

    topologies: tuple[str, ...]
    transitions: Floats
    """Each HMM's matrix, row by row."""
    mixtures: Mixtures
    variance_floors: Floats

    @classmethod
    def of(cls, hmms: Sequence[Hmm]) -> "HmmSet":
        return cls(
            tuple(hmm.topology.name for hmm in hmms),
            np.concatenate([hmm.transitions.ravel() for hmm in hmms]),
            Mixtures.join([hmm.mixtures for hmm in hmms]),
            np.array([hmm.variance_floor for hmm in hmms]),
        )

    @cached_property
    def first_state(self) -> Ints:
        return np.cumsum([0, *(Topology.named(name).states for name in self.topologies)])

    @cached_property
    def members(self) -> list[Hmm]:
        matrices = np.split(self.transitions, np.cumsum((np.diff(self.first_state) + 1) ** 2))
        return [
            Hmm(
                Topology.named(self.topologies[at]),
                matrices[at].reshape(stop - start + 1, -1),
                self.mixtures.select(start, stop),
                self.variance_floors[at],
            )
            for at, (start, stop) in enumerate(pairwise(self.first_state))
        ]


@dataclass(frozen=True, eq=False)
class HmmModel(Model):
    hmms: HmmSet
    """In the order of the dictionary's variants."""
    log_priors: Floats
    penalty: float
    """For each new event, as fitted on the training data."""
    transform: Transform | None
    pause: Mixtures | None
    """One state for the silence in and around clips. It is background, and never an answer."""

    def prepare(self) -> Stream:
        return self.transform.stream() if self.transform else Chain()

    def clip_scorer(self) -> ClipScorer:
        return _ClipScorer(self)

    def scorer(self) -> Stream:
        if not self.scenes:
            return self.likelihoods()
        return Chain(self.likelihoods(), Windowed(lambda scores: below_best(scores, SCENE_DOUBT)))

    def likelihoods(self) -> Stream:
        return Windowed(self.score, block=max(64, 500_000 // len(self._state_classes)))

    def score(self, frames: Floats) -> Floats:
        """The log-likelihood of prepared frames in each state, and last in the pause."""
        return self._mixtures.score(expand(frames))

    def posteriors(self, scores: Floats) -> Floats:
        weights: Floats = np.exp(below_best(scores, 50))
        order, starts = self._by_class
        sums: Floats = np.add.reduceat(weights[:, order], starts, axis=1)
        sums /= weights.sum(axis=1, keepdims=True)
        return sums

    def loops(self, decoding: Decoding) -> list[Loop]:
        penalty, units = decoding.penalty_or(self.penalty), []
        for unit, label, prior in zip(
            self._units, self.dictionary.labels, self.log_priors, strict=True
        ):
            transitions = unit.transitions.copy()
            entry = {START: decoding.prior_weight * prior}
            if label != OTHERS:
                transitions[:, :-1] += decoding.bonus(label)
                entry[START] -= penalty
            units.append(replace(unit, transitions=transitions, sources=entry, target=START))
        if self.pause:
            units.append(Unit([self.hmms.first_state[-1]], one_state(), {START: _PAUSE_WEIGHT}))
        return [Loop(units, [*self.dictionary.variants, OTHERS][: len(units)], penalty)]

    def facts(self) -> dict[str, str]:
        count, gaussians = len(self.hmms.topologies), len(self.hmms.mixtures.weights)
        shapes = sorted(set(self.hmms.topologies))
        return {
            "topologies": ", ".join(f"{s} ({self.hmms.topologies.count(s)})" for s in shapes),
            "dimensions": str(self.hmms.mixtures.means.shape[1]),
            "gaussians per variant": f"{gaussians / count:.1f}",
            "insertion penalty": f"{self.penalty:.4g}",
        } | (self.transform.facts() if self.transform else {})

    def filter_images(self) -> list[FilterImages]:
        return self.transform.filter_images() if self.transform else []

    @cached_property
    def clip_graph(self) -> Graph:
        """Each variant once, from the start to a dead end."""
        return compile_graph(self._units)

    @cached_property
    def noise(self) -> Mixtures:
        return faint_noise(self, self.hmms.variance_floors.min(axis=0))

    @cached_property
    def _units(self) -> list[Unit]:
        dictionary, first = self.dictionary, self.hmms.first_state
        return [
            Unit(
                range(first[at], first[at + 1]),
                hmm.transitions,
                {START: 0.0},
                target=START + 1,
                minimum=round(dictionary.min_durations[at] / self.front_end.period),
                support=dictionary.class_indices[at],
            )
            for at, hmm in enumerate(self.hmms.members)
        ]

    @cached_property
    def _mixtures(self) -> Mixtures:
        return Mixtures.join([self.hmms.mixtures, self.pause]) if self.pause else self.hmms.mixtures

    @cached_property
    def _state_classes(self) -> Ints:
        return np.repeat(self.dictionary.class_indices, np.diff(self.hmms.first_state))

    @cached_property
    def _by_class(self) -> tuple[Ints, Ints]:
        """The states in order of class, and where each class starts."""
        order = np.argsort(self._state_classes, kind="stable")
        return order, np.flatnonzero(np.diff(self._state_classes[order], prepend=-1))


class _ClipScorer:
    """Each variant's best path through the clip, as a log-likelihood for the mean frame."""

    def __init__(self, model: HmmModel) -> None:
        self._model = model
        self._search = Viterbi(model.clip_graph)
        self._above_noise, self._clear = 0, False

    def push(self, frames: Floats) -> None:
        for scores in self._model.likelihoods().push(frames):
            noise = self._model.noise.score(expand(frames[: len(scores)]))
            frames = frames[len(scores) :]
            lead = scores[:, : self._model.hmms.first_state[-1]].max(axis=1) - noise.max(axis=1)
            self._above_noise += int((lead > 0).sum())
            self._clear |= bool((lead > _CLEAR).any())
            if self._model.pause:  # silence then speaks for no variant
                scores = np.maximum(scores, scores[:, -1:] + _PAUSE_WEIGHT)
            self._search.push(scores)

    def finish(self) -> ClipScores:
        scores = self._search.unit_scores() / self._search.frame
        sounds = self._clear or self._above_noise >= _STEADY * self._search.frame
        return ClipScores(scores, sounds and bool(softmax(scores).max() >= 0.5))


def _from_1(model: hdf5.Tree) -> None:
    """Version 1 cut `-logmel` from the end of any name, as from `gmm-ica7-norm-logmel`."""
    if "transform" in model and model["front_end"]["features"].endswith("-logmel"):
        model["system"] += "-logmel"


HMM = hdf5.Kind("hmm", HmmModel, {1: _from_1})
KINDS = (HMM,)
