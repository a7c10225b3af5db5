"""One mixture as a stream: pieces of sound in order of their start, added up."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from kcat.core.arrays import Floats
from kcat.core.corpus import Event, Span
from kcat.core.errors import KcatError
from kcat.corpora.signals import amplitude, at_level, convolve, pink_noise, rms
from kcat.corpora.spool import Spool
from kcat.segment.activity import active_part

# Seconds.
_RAMP = 0.002  # at each end of an event, against clicks
_CROSSFADE = 0.05
_STRETCH = 30  # the longest piece of background
_CUT = 1  # the least that is kept of an event that the end cuts short


@dataclass(frozen=True)
class Mixing:
    seconds: float = 60
    rate: int = 44_100
    overlap: int = 2
    """The most events at once."""
    gap: float = 3
    """Mean seconds of pause on each of the `overlap` tracks."""
    level: float = -26
    """Mean RMS of an event, in dB of full scale."""
    spread: float = 6
    """The most dB by which an event differs from `level`."""
    snr: float = 20
    """The dB by which the background lies below `level`."""

    def __post_init__(self) -> None:
        ranges = {"seconds": (0.1, 86_400), "gap": (0, 86_400), "level": (-80, 0)}
        for name, (least, most) in (ranges | {"spread": (0, 40), "snr": (-40, 120)}).items():
            if not least <= (value := getattr(self, name)) <= most:
                raise KcatError(f"--{name} is from {least} to {most}, not {value:g}")

    @property
    def length(self) -> int:
        return round(self.seconds * self.rate)


class Piece(NamedTuple):
    start: int
    samples: Floats
    event: Event | None = None


@dataclass(frozen=True)
class Mixer:
    mixing: Mixing
    spool: Spool
    clips: Mapping[str, Sequence[Span]]
    """By label. A span with times is used whole, and a clip with none for its active part."""
    backgrounds: Sequence[Span]
    rooms: Sequence[Floats]
    """Impulse responses that start with their direct sound."""

    def blocks(self, seed: Sequence[int], events: list[Event]) -> Iterator[Floats]:
        """A mixture's samples, the same for the same seed. Its labels are added to `events`."""

        def noted(pieces: Iterable[Piece]) -> Iterator[Piece]:
            for piece in pieces:
                events.extend([piece.event] if piece.event else [])
                yield piece

        front, back = default_rng(seed).spawn(2)
        pieces = heapq.merge(self._events(front), self._background(back), key=lambda p: p.start)
        return _added(noted(pieces), self.mixing.length)

    def _events(self, rng: Generator) -> Iterator[Piece]:
        """Tracks of alternating pauses and events. The least used label that is not on is next."""
        mixing, rate = self.mixing, self.mixing.rate
        room = self.rooms[int(rng.integers(len(self.rooms)))] if self.rooms else None
        unused: dict[str, list[Span]] = {label: [] for label in self.clips}
        counts, ends = dict.fromkeys(self.clips, 0), dict.fromkeys(self.clips, -1)

        def after(sample: int) -> int:
            return sample + 1 + round(rng.uniform(0.2, 1.8) * mixing.gap * rate)

        tracks = sorted(after(0) for _ in range(min(mixing.overlap, len(self.clips))))
        while (start := tracks[0]) < mixing.length:
            free = [label for label in self.clips if ends[label] < start]
            label = min(free, key=lambda label: (counts[label], rng.random()))
            clips = self.clips[label]
            unused[label] = unused[label] or [clips[at] for at in rng.permutation(len(clips))]
            dry = self._active(unused[label].pop())
            stop = min(start + len(dry), mixing.length)
            counts[label], ends[label] = counts[label] + 1, stop
            heapq.heapreplace(tracks, after(stop))
            if stop - start >= min(len(dry), _CUT * rate, mixing.length // 2) and len(dry):
                dry = _faded(dry[: stop - start], round(_RAMP * rate))
                wet = dry if room is None else convolve(dry, room)
                level = amplitude(mixing.level + rng.uniform(-mixing.spread, mixing.spread))
                if heard := rms(wet[: len(dry)]):
                    event = Event(round(start / rate, 6), round(stop / rate, 6), label)
                    yield Piece(start, wet * (level / heard), event)

    def _active(self, span: Span) -> Floats:
        samples = self.spool.read(span, 0, self.spool.length(span))
        return samples if span.times else samples[slice(*active_part(samples, self.mixing.rate))]

    def _background(self, rng: Generator) -> Iterator[Piece]:
        mixing, start = self.mixing, 0
        level, fade = mixing.level - mixing.snr, round(_CROSSFADE * mixing.rate)
        most = min(_STRETCH * mixing.rate, mixing.length + 2 * fade)
        while start < mixing.length:
            if self.backgrounds:
                span = self.backgrounds[int(rng.integers(len(self.backgrounds)))]
                first = int(rng.integers(max(0, self.spool.length(span) - most) + 1))
                gain = amplitude(level) / (self.spool.level(span) or 1)
                samples = self.spool.read(span, first, most) * gain
            else:
                samples = at_level(pink_noise(rng, most, mixing.rate), level)
            samples = _faded(samples, fade)[0 if start else fade :]
            yield Piece(start, samples)
            start += max(1, len(samples) - fade)


def _faded(samples: Floats, length: int) -> Floats:
    """In and out, so that the power is constant where one noise fades into another."""
    length = min(length, len(samples) // 2)
    ramp = np.sqrt((np.arange(length) + 0.5) / max(length, 1))
    faded = samples.copy()
    faded[:length] *= ramp
    faded[len(faded) - length :] *= ramp[::-1]
    return faded


def _added(pieces: Iterable[Piece], length: int) -> Iterator[Floats]:
    """The sum of pieces that leave no hole, yielded as soon as no later piece can reach it."""
    done, pending = 0, np.zeros(0, np.float32)
    for start, samples, _ in pieces:
        if start > done:
            yield pending[: start - done]
            done, pending = start, pending[start - done :]
        if len(samples) > len(pending):
            pending = np.pad(pending, (0, len(samples) - len(pending)))
        pending[: len(samples)] += samples
    yield pending[: length - done]
