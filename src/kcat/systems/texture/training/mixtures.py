"""Labelled mixtures to train on: a background, and up to two tracks of events on it.

Mel powers add, so they are mixed from an archive's frames, with no audio.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from kcat.core.arrays import Floats, Ints, joined
from kcat.core.corpus import OTHERS
from kcat.data.example import Example, FrameRange, pauses_of
from kcat.data.examples import Examples
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import FULL_SCALE
from kcat.systems.texture.settings import MIXTURES, MixtureSettings
from kcat.systems.texture.training.augmentation import Augmenter, normalised

T = TypeVar("T")

_RINGING = 20
"""Frames by which a room may prolong an event. They are not labelled."""


class Sound(NamedTuple):
    power: Floats
    """In the event bands, shape (frames, bands)."""
    events: Ints
    """A row for each event in it: its first frame, the one after its last, and its example."""


class Mixture(NamedTuple):
    power: Floats
    events: Ints
    """As in `Sound`. They may reach beyond either end."""
    audible: Floats
    """For each event, its power in each frame against the mean of the background."""


def events_in(item: Example) -> list[FrameRange]:
    """A timed example is one event. A clip has one for each stretch between its long pauses."""
    if item.timed:
        return [item.whole]
    events = joined(np.array(item.parts)[:, 1:], MIXTURES.pause)
    return [FrameRange(item.whole.recording, start, stop) for start, stop in events.tolist()]


class Mixer:
    """Draws mixtures of examples whose variants are their classes.

    Rejected detections are laid in as one more class, which has no target.
    """

    def __init__(
        self,
        examples: Examples,
        filters: Filters,
        step: int,
        rng: np.random.Generator,
        settings: MixtureSettings = MIXTURES,
    ) -> None:
        self._examples, self._filters, self._settings = examples, filters, settings
        self._step, self._frames, self._rng = step, settings.steps * step, rng
        self._augmenter = Augmenter(bands.usual_front_end(), bands.EVENT_BANDS, rng)
        assert filters.band_map is not None
        self._heard = filters.band_map.any(axis=0)
        by_class: dict[str, list[FrameRange]] = {}
        events: dict[int, list[tuple[int, int, int]]] = {}
        for index, item in enumerate(examples.items):
            for event in events_in(item) if item.variant != OTHERS or item.checked else ():
                by_class.setdefault(item.variant, []).extend(_pieces(event))
                events.setdefault(event.recording, []).append((*event[1:], index))
        self._events = {recording: np.array(sorted(rows)) for recording, rows in events.items()}
        share = settings.event_frames // len(by_class)
        self._sounds = [self._load(ranges, share) for ranges in by_class.values()]
        self._backgrounds = self._load(backgrounds_of(examples.items), settings.background_frames)
        # With no background to learn from, the pauses in clips show the microphone's own noise.
        pauses = [] if self._backgrounds else pauses_of(examples.items)
        loaded = self._load(pauses, settings.background_frames)
        self._colours = [np.median(pause.power, axis=0) for pause in loaded]

    def draw(self, transpose: int = 0) -> Mixture:
        """The events that are laid on the background are moved up by `transpose` bands."""
        rng, settings, frames = self._rng, self._settings, self._frames
        recorded = bool(self._backgrounds) and rng.random() < settings.recorded
        background = self._recorded_background() if recorded else self._noise_floor()
        powers, events = [background.power], [background.events]
        audible = [np.full(frames, np.inf, np.float32)] * len(background.events)
        snr = rng.uniform(*settings.snr) + rng.uniform(0, 30) * (rng.random() < settings.clean)
        for pause in settings.pauses if rng.random() > settings.empty else ():
            # A timed recording has events of its own, in their true order, and mostly stays so.
            if rng.random() < (0.85 if len(background.events) else 0.1):
                continue
            powers.append(track := np.zeros_like(background.power))
            at = int((rng.exponential(pause) - 3) * self._step)  # few streams begin amid an event
            while at < frames:
                sound = self._event()
                gain = 10 ** ((snr + rng.uniform(-settings.spread, settings.spread)) / 10)
                part = sound.power[max(-at, 0) : frames - at] * gain
                moved = np.arange(part.shape[1]) - transpose
                track[max(at, 0) :][: len(part)] = part.take(moved, axis=1, mode="clip")
                events.append(sound.events + np.array([at, at, 0]))
                audible += [track.mean(axis=1)] * len(sound.events)
                at += len(sound.power) + int(rng.exponential(pause * self._step))
        power = self._augmenter.interfering(powers) * self._heard
        if rng.random() < settings.narrow:
            power = self._augmenter.telephone(power)
        level = rng.uniform(*(settings.recorded_level if recorded else settings.noise_level))
        power *= 10 ** ((FULL_SCALE + level) / 10)
        return Mixture(power, np.concatenate(events), np.reshape(audible, (-1, frames)))

    def targets(self, mixture: Mixture, classes: Sequence[str]) -> Floats:
        """The share of each step in which each of these classes sounds, shape (steps, classes)."""
        columns = {label: at for at, label in enumerate(classes)}
        targets = np.zeros((self._frames, len(classes)), np.float32)
        for start, stop, example in sorted(mixture.events.clip(0).tolist()):
            if (column := columns.get(self._examples.items[example].variant)) is not None:
                targets[max(0, start - 2 * self._step) : start, column] = 0  # so repeats stay apart
                targets[start:stop, column] = 1
        return np.asarray(targets.reshape(-1, self._step, len(classes)).mean(axis=1))

    def _recorded_background(self) -> Sound:
        rng, frames, recording = self._rng, self._frames, self._pick(self._backgrounds)
        start = (
            0 if rng.random() < self._settings.from_start else rng.integers(len(recording.power))
        )
        power, events = self._varied(recording, int(start), 1.2 * frames)
        power, events = power[:frames], events[events[:, 0] < frames]
        if rng.random() < 0.3:
            power += self._augmenter.noise(frames) * 10 ** rng.uniform(-3, 0)
        return Sound(power, events)

    def _noise_floor(self) -> Sound:
        rng, augmenter = self._rng, self._augmenter
        if self._colours and rng.random() < 0.4:
            colour = augmenter.colour(self._pick(self._colours)[None], decibels=2)
            power: Floats = normalised(colour) * augmenter.white_noise(self._frames)
        else:
            power = augmenter.noise(self._frames)
        level = 1 if rng.random() < 0.8 else 10 ** rng.uniform(-10, -3)  # down to silence
        return Sound(level * power, np.empty((0, 3), int))

    def _event(self) -> Sound:
        """An event of any class, each as likely. A long one is at times looped, or cut short."""
        rng, settings, sound = self._rng, self._settings, self._pick(self._pick(self._sounds))
        start, frames, draw = 0, len(sound.power), rng.random()
        if frames > settings.long and draw < settings.looped:
            frames = int(frames * rng.uniform(1, 5))
        elif frames > settings.long and draw < settings.looped + settings.cut:
            frames = int(min(frames, self._frames) * rng.uniform(0.4, 1))
            start = int(rng.integers(len(sound.power) - frames))
        power, events = self._varied(sound, start, min(frames, 1.5 * self._frames))
        if rng.random() < settings.room:
            power = self._augmenter.reverberate(np.pad(power, ((0, _RINGING), (0, 0))))
        if rng.random() < settings.room:
            power = self._augmenter.microphone(power)
        return Sound(normalised(power), events)

    def _varied(self, sound: Sound, start: int, frames: float) -> Sound:
        """Some frames, looped if need be, at another speed, pitch and colour, and at power 1."""
        settings, length = self._settings, len(sound.power)
        speed = np.exp(self._rng.uniform(-settings.speed, settings.speed))
        picked = np.arange(start, start + frames, speed).astype(int)
        power = self._augmenter.colour(
            sound.power[picked % length], shift=settings.shift, decibels=settings.equaliser
        )
        laps = np.arange(picked[-1] // length + 1)[:, None, None] * np.array([length, length, 0])
        events = (sound.events + laps).reshape(-1, 3)
        # What lasts throughout a looped sound is one event, not one for each lap.
        throughout = (events[:, 1] - events[:, 0] == length) & (length > settings.long)
        events[throughout, :2] = 0, picked[-1] + 1
        events[:, :2] = np.searchsorted(picked, events[:, :2])
        distinct = sorted({tuple(row) for row in events.tolist() if row[1] > row[0]})
        return Sound(normalised(power), np.array(distinct, int).reshape(-1, 3))

    def _load(self, ranges: Sequence[FrameRange], most: int) -> list[Sound]:
        """A random sample of about `most` frames, each range with the events in it."""
        sounds, total = [], 0
        for at in self._rng.permutation(len(ranges)):
            if total > most:
                break
            recording, start, stop = frames = ranges[at]
            events = self._events.get(recording, np.empty((0, 3), int))
            events = events[(events[:, 0] < stop) & (events[:, 1] > start)]
            events[:, :2] = events[:, :2].clip(start, stop) - start
            sounds.append(Sound(self._filters.event_power(self._examples.read(frames)), events))
            total += frames.length
        return sounds

    def _pick(self, items: Sequence[T]) -> T:
        return items[int(self._rng.integers(len(items)))]


def backgrounds_of(items: Sequence[Example]) -> list[FrameRange]:
    """`others`, and timed recordings with their events, in pieces. A lone correction is none."""
    spans: list[tuple[FrameRange, bool]] = []
    parts = ((item.whole, item.checked) for item in items if item.timed or item.variant == OTHERS)
    for frames, lone in sorted(parts):
        last = spans[-1][0] if spans else None
        if last and last.recording == frames.recording and frames.start <= last.stop:
            spans[-1] = last._replace(stop=max(last.stop, frames.stop)), lone and spans[-1][1]
        else:
            spans.append((frames, lone))
    return [piece for frames, lone in spans if not lone for piece in _pieces(frames)]


def _pieces(frames: FrameRange) -> list[FrameRange]:
    """A range in pieces, without a last sliver, which would be drawn as often as a whole piece."""
    pieces = list(frames.pieces(MIXTURES.piece))
    return pieces[:1] + [piece for piece in pieces[1:] if piece.length >= MIXTURES.piece / 10]
