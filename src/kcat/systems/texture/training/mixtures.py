"""Labelled scenes for the event network: a background, and up to two tracks of events on it.

Mel powers add, so scenes are mixed from an archive's frames, with no audio.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from kcat.core.arrays import Floats, Ints, joined
from kcat.core.corpus import OTHERS
from kcat.data.examples import Example, Examples, FrameRange, pauses_of
from kcat.systems.texture.features.steps import FULL_SCALE
from kcat.systems.texture.training.augmentation import Augmenter, normalised

T = TypeVar("T")

STEPS = 96
"""In a scene."""
_PIECE = 3_000
"""The most frames of a sound or a background that are kept together."""
_EVENT_FRAMES, _BED_FRAMES = 500_000, 200_000
"""Kept in memory. A larger corpus is sampled."""
_PAUSE = 150
"""Frames of quiet in a clip that part two events."""
_ROOMS, _FLOORS = (-70, -25), (-75, -40)
"""The dB of full scale that a recorded and a synthetic background may have."""
_LONG = 100
"""Frames above which an event may be cut short or kept going. A note stays whole."""


class Sound(NamedTuple):
    power: Floats
    labels: Ints
    """A row for each event in it: its first frame, the one after its last, and its class."""


def events_in(item: Example) -> list[FrameRange]:
    if item.timed:
        return [item.whole]
    events = joined(np.array(item.parts)[:, 1:], _PAUSE)
    return [FrameRange(item.whole.recording, start, stop) for start, stop in events.tolist()]


class Mixer:
    def __init__(
        self, examples: Examples, items: Sequence[Example], step: int, rng: np.random.Generator
    ) -> None:
        """Scenes of some of the `examples`, whose variants are their classes."""
        self._step, self._rng, self._examples = step, rng, examples
        self._acoustics = Augmenter(examples.archive.front_end, rng)
        self.classes = [label for label in examples.dictionary.classes if label != OTHERS]
        column = {label: at for at, label in enumerate(self.classes)}
        by_class: dict[int, list[FrameRange]] = {}
        labels: dict[int, list[tuple[int, int, int]]] = {}
        for item in items:
            for event in events_in(item) if item.variant != OTHERS else ():
                by_class.setdefault(column[item.variant], []).extend(_pieces(event))
                labels.setdefault(event.recording, []).append((*event[1:], column[item.variant]))
        self._labels = {recording: np.array(sorted(events)) for recording, events in labels.items()}
        self._events = [
            self._load(pieces, _EVENT_FRAMES // len(by_class)) for pieces in by_class.values()
        ]
        self._beds = self._load(_backgrounds(items), _BED_FRAMES)
        # With no background to learn from, the pauses in clips show the microphone's own noise.
        pauses = [] if self._beds else self._load(pauses_of(items), _BED_FRAMES)
        self._colours = [np.median(pause.power, axis=0) for pause in pauses]

    def scene(self) -> tuple[Floats, Floats]:
        """Mel power, and each class's share of each step."""
        rng, step, frames = self._rng, self._step, STEPS * self._step
        recorded = bool(self._beds) and rng.random() < 0.7
        power, labels = self._recorded_bed(frames) if recorded else self._noise_floor(frames)
        gain = 10 ** ((FULL_SCALE + rng.uniform(*(_ROOMS if recorded else _FLOORS))) / 10)
        placed, squares = [labels], power * power
        snr = rng.uniform(0, 25) + rng.uniform(0, 30) * (rng.random() < 0.15)
        # The mean steps between the events of each track. Some scenes are the background alone.
        for pause in (16, 32) if rng.random() > 0.07 else ():
            if rng.random() < (0.85 if len(labels) else 0.1):
                continue
            at = int((rng.exponential(pause) - 3) * step)  # few streams begin amid an event
            while at < frames:
                event = self._event()
                part = event.power[max(-at, 0) : frames - at] * 10 ** (
                    (snr + rng.uniform(-7, 7)) / 10
                )
                span = slice(max(at, 0), max(at, 0) + len(part))
                power[span] += part
                squares[span] += part * part
                placed.append(event.labels + np.array([at, at, 0]))
                at += len(event.power) + int(rng.exponential(pause * step))
        # Real sounds interfere. Without this cross term, a sum of powers is too smooth.
        cross = np.sqrt(np.maximum(power * power - squares, 0))
        power += cross * (self._acoustics.white_noise(frames) - 1)
        if rng.random() < 0.25:
            power = self._acoustics.narrow(power)
        return gain * np.maximum(power, 0), self._targets(np.concatenate(placed))

    def _targets(self, labels: Ints) -> Floats:
        targets = np.zeros((STEPS * self._step, len(self.classes)), np.float32)
        for start, stop, column in sorted(labels.clip(0).tolist()):
            targets[max(0, start - 2 * self._step) : start, column] = 0  # so repeats stay apart
            targets[start:stop, column] = 1
        return np.asarray(targets.reshape(STEPS, self._step, -1).mean(axis=1))

    def _recorded_bed(self, frames: int) -> Sound:
        rng, bed = self._rng, self._pick(self._beds)
        power, labels = self._varied(bed, int(rng.integers(len(bed.power))), 1.2 * frames)
        power, labels = power[:frames], labels[labels[:, 0] < frames]
        if rng.random() < 0.3:
            power += self._acoustics.noise(frames) * 10 ** rng.uniform(-3, 0)
        return Sound(power, labels)

    def _noise_floor(self, frames: int) -> Sound:
        rng, acoustics = self._rng, self._acoustics
        if self._colours and rng.random() < 0.4:
            colour = acoustics.colour(self._pick(self._colours)[None], decibels=2)
            power: Floats = normalised(colour) * acoustics.white_noise(frames)
        else:
            power = acoustics.noise(frames)
        level = 1 if rng.random() < 0.8 else 10 ** rng.uniform(-10, -3)  # down to silence
        return Sound(level * power, np.empty((0, 3), int))

    def _event(self) -> Sound:
        """Of any class alike."""
        rng, event = self._rng, self._pick(self._pick(self._events))
        start, frames, draw = 0, len(event.power), rng.random()
        if frames > _LONG and draw < 0.06:
            frames = int(frames * rng.uniform(1, 5))
        elif frames > _LONG and draw < 0.5:
            frames = int(min(frames, STEPS * self._step) * rng.uniform(0.4, 1))
            start = int(rng.integers(len(event.power) - frames))
        return self._varied(event, start, frames)

    def _varied(self, sound: Sound, start: int, frames: float) -> Sound:
        """Some frames, looped if need be, at another speed, pitch and colour, and at power 1."""
        speed, length = np.exp(self._rng.uniform(-0.15, 0.15)), len(sound.power)
        picked = np.arange(start, start + frames, speed).astype(int)
        power = self._acoustics.colour(sound.power[picked % length], shift=2.5)
        laps = np.arange(picked[-1] // length + 1)[:, None, None] * np.array([length, length, 0])
        labels = (sound.labels + laps).reshape(-1, 3)
        # What lasts throughout a looped sound is one event, not one for each lap.
        labels[(labels[:, 1] - labels[:, 0] == length) & (length > _LONG), :2] = 0, picked[-1] + 1
        labels[:, :2] = np.searchsorted(picked, labels[:, :2])
        return Sound(normalised(power), labels[labels[:, 1] > labels[:, 0]])

    def _load(self, stretches: Sequence[FrameRange], most: int) -> list[Sound]:
        sounds, total = [], 0
        for at in self._rng.permutation(len(stretches)):
            if total > most:
                break
            recording, start, stop = stretch = stretches[at]
            labels = self._labels.get(recording, np.empty((0, 3), int))
            labels = labels[(labels[:, 0] < stop) & (labels[:, 1] > start)]
            labels[:, :2] = labels[:, :2].clip(start, stop) - start
            sounds.append(Sound(np.exp(self._examples.read(stretch)), labels))
            total += stretch.length
        return sounds

    def _pick(self, items: Sequence[T]) -> T:
        return items[int(self._rng.integers(len(items)))]


def _backgrounds(items: Sequence[Example]) -> list[FrameRange]:
    """`others`, and timed recordings with their events."""
    spans: list[FrameRange] = []
    for stretch in sorted(item.whole for item in items if item.timed or item.variant == OTHERS):
        if spans and spans[-1].recording == stretch.recording and stretch.start <= spans[-1].stop:
            spans[-1] = spans[-1]._replace(stop=max(spans[-1].stop, stretch.stop))
        else:
            spans.append(stretch)
    return [piece for stretch in spans for piece in _pieces(stretch)]


def _pieces(stretch: FrameRange) -> list[FrameRange]:
    """Without a last sliver, which would be drawn as often as a whole piece."""
    pieces = list(stretch.pieces(_PIECE))
    return pieces[:1] + [piece for piece in pieces[1:] if piece.length >= _PIECE / 10]
