"""The default recogniser: a classifier for clips, and detectors and a verifier for events.

The model keeps no audio, and no name of a training file.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from kcat.core.arrays import Floats, below_best, softmax
from kcat.core.corpus import OTHERS
from kcat.core.stream import Chain, Mapped, Parallel, Pieces, Stream, Windowed, whole
from kcat.features.transform import FilterImages
from kcat.io import hdf5
from kcat.search.graph import START, Unit, one_state
from kcat.systems.base import ClipReader, ClipScorer, ClipScores, Decoding, EventJudge, Loop, Model
from kcat.systems.texture import migrations
from kcat.systems.texture.clips import ClipHead, score_window
from kcat.systems.texture.detector import Detector
from kcat.systems.texture.features import windows
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import DIGITAL_SILENCE, primed
from kcat.systems.texture.narrow import NarrowVerifier, is_narrow
from kcat.systems.texture.settings import STEP
from kcat.systems.texture.tracking import Tracker
from kcat.systems.texture.verifier import Verifier

_SCENE_DOUBT = 4.0
"""The most that one window can say against a scene, so that it alone cannot change the scene."""
_SCENE_PENALTY = 5.0
_FAINTLY_KNOWN = 0.1
_SHORTEST = 3
"""Frames. A shorter clip is one click, whatever made it."""


@dataclass(frozen=True, eq=False)
class TextureModel(Model):
    """Its dictionary has one variant for each class."""

    filters: Filters
    window: int
    """Frames of a clip that are described at once."""
    clips: tuple[ClipHead, ...]
    detectors: tuple[Detector, ...] = ()
    """There are none for scenes, which are tracked by classifying window after window."""
    verifier: Verifier | None = None
    """Without one, every candidate of the detectors is an event."""
    narrow: NarrowVerifier | None = None
    """There is none where the examples had no more than a telephone's band."""

    def clip_scorer(self) -> ClipScorer:
        return _ClipScorer(self)

    def clip_embedder(self) -> ClipReader[Floats]:
        from kcat.systems.texture.embedder import ClipEmbedder, Embedder

        return ClipEmbedder(Embedder.of(self.filters), evenly=self.scenes)

    @property
    def step(self) -> int:
        return min((detector.step for detector in self.detectors), default=self.window)

    def scorer(self) -> Stream:
        if not self.detectors:
            return Windowed(self._score_scene, step=self.step, block=1)
        return self._detect(None)

    def event_judge(self, decoding: Decoding) -> tuple[Stream, EventJudge] | None:
        if not self.verifier:
            return None
        steps = {label: detector.step for detector, label in self._columns}
        tracker = Tracker(self.verifier, steps, decoding.tracks == 1, self.narrow)
        return self._detect(tracker), tracker

    def min_confidences(self, decoding: Decoding) -> dict[str, float]:
        if not (verifier := self.verifier):
            return {}
        rates = (
            verifier.false_alarms * np.exp(decoding.bonus(label)) for label in verifier.classes
        )
        return {
            label: verifier.confidence(at, verifier.threshold(at, rate))
            for at, (label, rate) in enumerate(zip(verifier.classes, rates, strict=True))
        }

    def posteriors(self, scores: Floats) -> Floats:
        if not self.detectors:
            return softmax(scores)
        classes = self.dictionary.classes
        posteriors, first = np.empty((len(scores), len(classes)), np.float32), 0
        for detector, places in zip(self.detectors, self._places, strict=True):
            posteriors[:, places] = detector.probabilities(scores[:, first : first + len(places)])
            first += len(places)
        if OTHERS in classes:
            posteriors[:, (at := classes.index(OTHERS))] = 0
            posteriors[:, at] = 1 - posteriors.max(axis=1)
        return posteriors

    def loops(self, decoding: Decoding) -> list[Loop]:
        classes = self.dictionary.classes
        if not self.detectors:
            penalty = decoding.penalty_or(_SCENE_PENALTY)
            scenes = [
                Unit([k], one_state(), {START: -penalty}, support=k) for k in range(len(classes))
            ]
            return [Loop(scenes, list(classes), penalty)]
        silence, loops = Unit([len(self._columns)], one_state(), {START: 0.0}), []
        for column, (detector, label) in enumerate(self._columns):
            # A verifier's candidates do not depend on the sensitivity, so nor do its confidences.
            level = detector.threshold - (0 if self.verifier else decoding.bonus(label))
            penalty = decoding.penalty_or(detector.penalty) * detector.step / self.step
            unit = Unit(
                [column],
                one_state(-level),
                {START: -penalty},
                support=0 if self.verifier else classes.index(label),
            )
            loops.append(Loop([silence, unit], [OTHERS, label], penalty, trigger=(column, level)))
        if decoding.tracks != 1:
            return loops
        units, labels = [loop.units[1] for loop in loops], [label for _, label in self._columns]
        return [Loop([silence, *units], [OTHERS, *labels], min(loop.penalty for loop in loops))]

    def facts(self) -> dict[str, str]:
        facts = (
            self.filters.facts()
            if self.detectors
            else {"step": f"{self.step * self.front_end.period:.3f} s"} | self.filters.facts()
        )
        bandwidth = min(self.clips[0].bandwidth, self.front_end.rate / 2)
        facts["bandwidth"] = f"{bandwidth:.0f} Hz"
        if self.verifier:
            facts["false alarms"] = f"set for {self.verifier.false_alarms:g} an hour, each class"
        elif self.detectors:
            facts["threshold"] = f"{self.detectors[0].threshold:g}"
            facts["insertion penalty"] = f"{self.detectors[0].penalty:g}"
        return facts

    def filter_images(self) -> list[FilterImages]:
        return self.filters.filter_images()

    def load_encoder(self, encoder: str | None = None, device: str | None = None) -> Self:
        return replace(self, filters=self.filters.load_encoder(encoder, device))

    def _detect(self, tracker: Tracker | None) -> Stream:
        """Each detector's log-odds in the finest steps, then a 0 for silence."""
        detectors, branches = {detector.step: detector for detector in self.detectors}, []
        for scale in self.filters.for_events:
            features = self.filters.step_stream(scale)
            streams = [primed(features, scale.step) if self.verifier else features]
            if tracker and scale.step == STEP:
                streams.append(tracker.features)
            if scale.step in detectors:
                streams.append(detectors[scale.step].stream())
            elif tracker:  # no columns, but the scores wait until the verifier has the next step
                streams.append(Windowed(lambda rows: rows[:, :0], after=1))
            else:
                continue
            if (ratio := scale.step // self.step) > 1:
                streams.append(Mapped(partial(np.repeat, repeats=ratio, axis=0)))
            branches.append(Chain(*streams))
        return Chain(
            Mapped(self.filters.event_power),
            tracker.power if tracker else Chain(),
            Parallel(*branches) if len(branches) > 1 else branches[0],
            tracker.odds if tracker else Chain(),
            Mapped(lambda odds: np.concatenate([odds, np.zeros((len(odds), 1), np.float32)], 1)),
        )

    @cached_property
    def _columns(self) -> list[tuple[Detector, str]]:
        """What each column of the scores is of."""
        return [(detector, label) for detector in self.detectors for label in detector.classes]

    @cached_property
    def _places(self) -> list[list[int]]:
        """Where each detector's classes stand among all."""
        index = {label: at for at, label in enumerate(self.dictionary.classes)}
        return [[index[label] for label in detector.classes] for detector in self.detectors]

    def _score_scene(self, frames: Floats) -> Floats:
        share = len(frames) / self.step  # a short last window says less
        scores = score_window(self.clips, self.filters, frames)[0].astype(np.float32)
        return share * below_best(scores, _SCENE_DOUBT)[None]


class _ClipScorer:
    """The mean over a clip's windows: by length for a scene, and by energy for a sound."""

    def __init__(self, model: TextureModel) -> None:
        self._model = model
        self._windows = Pieces(model.window)
        self._scores, self._margin, self._weight = np.zeros(len(model.dictionary.classes)), 0.0, 0.0
        self._peak, self._known = -np.inf, 0.0

    def push(self, frames: Floats) -> None:
        for window in self._windows.push(frames):
            self._add(window)

    def finish(self) -> ClipScores:
        for window in self._windows.flush():
            self._add(window)
        if self._peak < DIGITAL_SILENCE and not self._model.scenes:
            known = 0.0 if self._model.verifier or self._model.tagging else 1.0
            return ClipScores(np.zeros_like(self._scores), False, silent=True, known=known)
        scores = self._scores / self._weight
        if not self._model.verifier:
            return ClipScores(scores, self._margin >= 0)
        if self._model.tagging:  # each tag has its own confidence, unless nothing is like any
            known = min(1.0, self._known / _FAINTLY_KNOWN)
            return ClipScores(scores, known >= 0.5, known=known)
        is_background = self._model.dictionary.classes[scores.argmax()] == OTHERS
        known = 1.0 if is_background else self._known
        return ClipScores(scores, known >= 0.5, known=known)

    def _add(self, frames: Floats) -> None:
        model = self._model
        weight = len(frames) if model.scenes else float(np.exp(frames).sum())
        scores, margin = score_window(model.clips, model.filters, frames)
        self._scores += weight * scores
        self._margin += weight * margin
        self._weight += weight
        self._peak = max(self._peak, float(frames.max()))
        if model.verifier and len(frames) >= _SHORTEST:
            power = model.filters.event_power(frames)
            if model.narrow and is_narrow(power):
                verifier, rows = model.narrow.verifier, model.narrow.steps(power)
            else:
                stream = model.filters.step_stream(model.filters.for_events[0])
                verifier, rows = model.verifier, whole(stream, power)
            likely = [rows[slice(*window)] for window in windows.likely_windows(power, STEP, 3)]
            self._known = max(self._known, verifier.known(likely))


FILTERS = hdf5.Kind("filters", Filters, {1: migrations.filters_from_1})
KINDS = hdf5.Kind("texture", TextureModel, {1: migrations.model_from_1}), FILTERS
