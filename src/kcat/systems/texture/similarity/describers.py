"""The two ways in which a stretch of audio becomes a vector, to be compared with examples."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from kcat.core.arrays import Floats, Ints, mean_weights, over_runs, pad_rows, strided
from kcat.core.frontend import FrontEnd
from kcat.data.example import FrameRange
from kcat.io.archive import Archive
from kcat.systems.texture import borders
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.narrow import CONTEXT
from kcat.systems.texture.settings import DETECTOR, STEP

_MARGIN = 2
"""Frames on each side of a short sound that belong to its picture."""
_ROOT = 0.15
"""Powers are raised to this. Unlike a logarithm, it gives little weight to the noise floor."""
_SPEEDS = 0.7, 0.85, 1.0, 1.2
"""A short example also stands for itself at these speeds."""
_WINDOW_STEPS = 5, 8, 12, 25
_HILL = 0.6
"""A long sound lasts while its windows keep this share of its best score."""


class Described(NamedTuple):
    vectors: Floats
    spans: Ints
    """The first frame of the sound that each describes, and the one after its last."""
    power: Floats
    first: int
    """The frame at which `power` starts."""


class Describer(Protocol):
    def describe(self, archive: Archive, frames: FrameRange) -> Described:
        """Stretches at even steps, whose middles lie in a range."""

    def example(self, archive: Archive, sound: FrameRange) -> Floats:
        """The vectors of the stretches that stand for one sound."""

    def peaks(self, scores: Floats, described: Described, least: float) -> tuple[Ints, Ints]:
        """The best stretch of each sound that scores above `least`, and the sound's borders."""


def describer_for(length: float, front_end: FrontEnd, bandwidth: float) -> Describer:
    """For sounds that last about so many frames."""
    if length < DETECTOR.short:
        return Pictures(max(1, round(length)), bands.bands_below(front_end, bandwidth))
    steps = max(steps for steps in _WINDOW_STEPS if steps <= max(length / STEP + 1, 5))
    return Textures(steps, _embedder(front_end, bandwidth))


@dataclass(frozen=True)
class Pictures:
    """A short sound, such as a bird's note, is its spectrogram without its level."""

    length: int
    bands: int

    def describe(self, archive: Archive, frames: FrameRange) -> Described:
        size, first = self.length + 2 * _MARGIN, frames.start - self.length // 2 - _MARGIN
        roots = self._roots(
            archive, frames._replace(start=first, stop=first + frames.length + size)
        )
        pictures = strided(roots, (frames.length, size * self.bands), (self.bands, 1)).copy()
        onsets = np.arange(frames.start, frames.stop) - self.length // 2
        spans = np.column_stack([onsets, onsets + self.length])
        return Described(_levelled(pictures), spans, roots, first)

    def example(self, archive: Archive, sound: FrameRange) -> Floats:
        size, middle = self.length + 2 * _MARGIN, (sound.start + sound.stop) // 2
        roots = self._roots(archive, sound._replace(start=middle - size, stop=middle + size))
        offsets = np.outer(_SPEEDS, np.arange(size) - size // 2)
        return _levelled(roots[size + offsets.round().astype(int)].reshape(len(_SPEEDS), -1))

    def _roots(self, archive: Archive, frames: FrameRange) -> Floats:
        """The first and the last frame of the recording stand for what lies beyond it."""
        recording, start, stop = frames
        read = archive.read(recording, max(0, start), stop)[:, : self.bands]
        padded = pad_rows(read, max(0, -start), stop - max(0, start) - len(read))
        return np.asarray(np.exp(_ROOT * padded))

    def peaks(self, scores: Floats, described: Described, least: float) -> tuple[Ints, Ints]:
        apart = max(1, 3 * self.length // 4)
        highest = over_runs(np.maximum, pad_rows(scores, apart, apart), 2 * apart + 1)
        tops = np.flatnonzero((scores == highest) & (scores > least))
        tops = tops[np.diff(tops, prepend=-apart - 1) > apart]  # one of each plateau
        return tops, described.spans[tops]


@dataclass(frozen=True)
class Textures:
    """A longer sound is windows of it, as the verifier hears them."""

    steps: int
    embedder: Embedder

    def describe(self, archive: Archive, frames: FrameRange) -> Described:
        recording, start, stop = frames
        length, hop = self.steps * STEP, max(1, self.steps // 6) * STEP
        first = max(0, start - length // 2 - CONTEXT * STEP)
        power = self.embedder.filters.event_power(archive.read(recording, first, stop + length))
        middles = np.arange(start + min(hop, frames.length) // 2, stop, hop) - first
        last = -(-len(power) // STEP)
        starts = np.round((middles - length / 2) / STEP).astype(int)
        spans = np.column_stack([starts.clip(0, last - 1), (starts + self.steps).clip(1, last)])
        return Described(self.embedder(power, spans), first + spans * STEP, power, first)

    def example(self, archive: Archive, sound: FrameRange) -> Floats:
        inset = min(self.steps * STEP // 2, (sound.length - 1) // 2)
        middles = sound._replace(start=sound.start + inset, stop=sound.stop - inset)
        return self.describe(archive, middles).vectors

    def peaks(self, scores: Floats, described: Described, least: float) -> tuple[Ints, Ints]:
        _, spans, power, first = described
        values, taken = scores.tolist(), [False] * len(scores)
        tops, found = [], []
        for top in np.argsort(-scores, kind="stable")[: (scores > least).sum()].tolist():
            if taken[top]:
                continue
            low = high = top
            foot = _HILL * values[top]
            while low > 0 and values[low - 1] > foot and not taken[low]:
                low -= 1
            while high + 1 < len(values) and values[high + 1] > foot and not taken[high]:
                high += 1
            if not (taken[low] or taken[high]):  # else it is the slope of a higher hill
                onset = min(spans[low].mean(), spans[top, 0] + self.steps * STEP / 4)
                offset = max(spans[high].mean(), spans[top, 1] - self.steps * STEP / 4)
                tops.append(top)
                found.append(_placed(power, int(onset) - first, int(offset) - first))
            taken[low : high + 1] = [True] * (high + 1 - low)
        return np.array(tops, int), np.array(found, int).reshape(-1, 2) + first


def _levelled(pictures: Floats) -> Floats:
    pictures -= (pictures @ mean_weights(pictures.shape[1]))[:, None]
    pictures /= np.sqrt(np.vecdot(pictures, pictures))[:, None] + 1e-5
    return pictures


def _placed(power: Floats, onset: int, offset: int) -> tuple[int, int]:
    placed = borders.onset_near(power, onset), borders.offset_near(power, offset)
    return placed if placed[0] < placed[1] else (onset, max(offset, onset + 1))


@cache
def _embedder(front_end: FrontEnd, bandwidth: float) -> Embedder:
    band_map = bands.band_map(front_end, bandwidth)
    return Embedder.of(Filters(front_end, (), (), band_map, bandwidth=bandwidth))
