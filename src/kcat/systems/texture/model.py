"""The default recogniser: kernel ridge regression for clips, and small networks for events.

The model keeps no name of a training file. `kcat train --held-out FILE` writes what each training
clip is taken for when its group is left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kcat.core.arrays import Floats, below_best, sigmoid, softmax
from kcat.core.corpus import OTHERS
from kcat.core.stream import Chain, Stream, Windowed
from kcat.features.transform import FilterImages
from kcat.io import hdf5
from kcat.learn.network import Network
from kcat.learn.ridge import Ridge
from kcat.search.graph import START, Unit, one_state
from kcat.systems.base import ClipScorer, ClipScores, Decoding, Loop, Model
from kcat.systems.texture.features.filters import Filters

_SCENE_DOUBT = 4.0
"""The most that one window can say against a scene, so that it alone cannot change the scene."""
_SCENE_PENALTY = 5.0
_MUTE = -28.0
"""The log power that no band of digital silence reaches: 40 dB below the hiss of 16 bits."""


@dataclass(frozen=True, eq=False)
class ClipHead:
    ridge: Ridge
    window: int
    """Frames that are described at once. A longer clip is judged by its windows."""
    inverse_temperature: float
    """Turns the ridge's scores into calibrated log probabilities."""
    min_score: float
    """The least best score of a clip that is like one of the classes."""


@dataclass(frozen=True, eq=False)
class EventHead:
    networks: tuple[Network, ...]
    threshold: float
    """The log-odds above which a step speaks for an event."""
    penalty: float
    slope: float
    intercept: float
    """With the slope, turns log-odds into calibrated ones."""

    def stream(self) -> Stream:
        """From the features of each step to each event class's log-odds, then a 0 for silence."""
        windows = self.networks[0].windows
        return Chain(
            Windowed(lambda rows: np.hstack([network.encode(rows) for network in self.networks])),
            Windowed(self._decide, before=-int(windows.min()), after=int(windows.max()), block=512),
        )

    def probabilities(self, scores: Floats) -> Floats:
        return sigmoid(self.slope * scores[:, :-1] + self.intercept)

    def loops(self, labels: Mapping[str, int], decoding: Decoding) -> list[Loop]:
        """A track with two states for each class, or one for all. `labels` gives their support."""
        penalty = decoding.penalty_or(self.penalty)
        sounding = one_state(decoding.bonus - self.threshold)
        silence = Unit([len(labels)], one_state(), {START: 0.0})
        units = {
            label: Unit([column], sounding, {START: -penalty}, support=support)
            for column, (label, support) in enumerate(labels.items())
        }
        if decoding.tracks == 1:
            return [Loop([silence, *units.values()], [OTHERS, *units], penalty)]
        return [Loop([silence, unit], [OTHERS, label], penalty) for label, unit in units.items()]

    def _decide(self, encoded: Floats) -> Floats:
        pairs = zip(self.networks, np.split(encoded, len(self.networks), axis=1), strict=True)
        odds = np.mean([network.decide(codes) for network, codes in pairs], axis=0)
        # A class that trails the best is marked down: a near miss is seldom a second sound.
        odds -= np.minimum(odds.max(axis=1, keepdims=True) - odds, 2) / 2
        return np.pad(odds, ((0, 0), (0, 1)))


@dataclass(frozen=True, eq=False)
class TextureModel(Model):
    """Its dictionary has one variant for each class."""

    filters: Filters
    clips: ClipHead
    events: EventHead | None
    """None for scenes, which are tracked by judging window after window."""

    def clip_scorer(self) -> ClipScorer:
        return _ClipScorer(self)

    def score_window(self, frames: Floats) -> Floats:
        scores: Floats = self.clips.ridge.score(self.filters.vector(frames)[None])[0]
        return scores

    @property
    def step(self) -> int:
        return self.filters.step if self.events else self.clips.window

    def scorer(self) -> Stream:
        if self.events:
            return Chain(self.filters.stream(), self.events.stream())
        return Windowed(self._score_scene, step=self.step, block=1)

    def posteriors(self, scores: Floats) -> Floats:
        if not self.events:
            return softmax(scores)
        heard = self.events.probabilities(scores)
        if OTHERS not in (classes := self.dictionary.classes):
            return heard
        return np.insert(heard, classes.index(OTHERS), 1 - heard.max(axis=1), axis=1)

    def loops(self, decoding: Decoding) -> list[Loop]:
        classes = self.dictionary.classes
        if not self.events:
            penalty = decoding.penalty_or(_SCENE_PENALTY)
            scenes = [
                Unit([k], one_state(), {START: -penalty}, support=k) for k in range(len(classes))
            ]
            return [Loop(scenes, list(classes), penalty)]
        events = {label: at for at, label in enumerate(classes) if label != OTHERS}
        return self.events.loops(events, decoding)

    def facts(self) -> dict[str, str]:
        facts = self.filters.facts() | {"step": f"{self.step * self.front_end.period:.3f} s"}
        if self.events:
            facts["threshold"] = f"{self.events.threshold:g}"
            facts["insertion penalty"] = f"{self.events.penalty:g}"
        return facts

    def filter_images(self) -> list[FilterImages]:
        return self.filters.filter_images()

    def load_encoder(self, encoder: str | None = None, device: str | None = None) -> Self:
        return replace(self, filters=self.filters.load_encoder(encoder, device))

    def _score_scene(self, frames: Floats) -> Floats:
        scores = self.clips.inverse_temperature * self.score_window(frames)
        share = len(frames) / self.step  # a short last window says less
        return share * below_best(scores, _SCENE_DOUBT)[None]


class _ClipScorer:
    """The mean over a clip's windows: by length for a scene, and by energy for a sound."""

    def __init__(self, model: TextureModel) -> None:
        self._model = model
        self._frames: Floats = np.empty((0, model.front_end.bands), np.float32)
        self._sum, self._weight = np.zeros(len(model.dictionary.classes)), 0.0
        self._peak = -np.inf

    def push(self, frames: Floats) -> None:
        self._frames, window = np.concatenate([self._frames, frames]), self._model.clips.window
        while len(self._frames) >= 1.5 * window:  # so that the last is never a sliver
            self._add(self._frames[:window])
            self._frames = self._frames[window:]

    def finish(self) -> ClipScores:
        self._add(self._frames)
        if self._peak < _MUTE and not self._model.scenes:
            return ClipScores(np.zeros_like(self._sum), in_distribution=False, silent=True)
        scores, head = self._sum / self._weight, self._model.clips
        return ClipScores(head.inverse_temperature * scores, bool(scores.max() >= head.min_score))

    def _add(self, frames: Floats) -> None:
        weight = len(frames) if self._model.scenes else float(np.exp(frames).sum())
        self._sum += weight * self._model.score_window(frames).astype(np.float64)
        self._weight += weight
        self._peak = max(self._peak, float(frames.max()))


def _filters_from_1(filters: hdf5.Tree) -> None:
    if "encoder" in filters:
        filters["encoder"]["kind"] = "whisper"


def _model_from_1(model: hdf5.Tree) -> None:
    _filters_from_1(model["filters"])
    hdf5.rename(model["clips"], sharpness="inverse_temperature", familiar="min_score")


FILTERS = hdf5.Kind("filters", Filters, {1: _filters_from_1})
KINDS = hdf5.Kind("texture", TextureModel, {1: _model_from_1}), FILTERS
