"""Streams that bring any audio to one channel at one rate."""

import logging
from collections.abc import Iterator

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.options import option
from kcat.io.decoded import BLOCK

log = logging.getLogger(__name__)

_DITHER = 2.0**-13
"""A channel that stays this close to its first sample carries no sound."""


def to_mono(samples: Floats, channel: int | None = None) -> Floats:
    """(samples, channels) to (samples,): one channel, or the mean of all."""
    count = samples.shape[1]
    if channel is not None and channel >= count:
        raise KcatError(f"it has no channel {channel}: it has {count}, and the first is 0")
    if channel is not None or count == 1:
        return np.ascontiguousarray(samples[:, channel or 0])
    mean: Floats = samples[:, 0] + samples[:, 1]  # far faster than a sum along the short axis
    for column in samples.T[2:]:
        mean += column
    mean /= count
    return mean


class Downmix:
    """`to_mono` as a stream, in which a dead channel costs no level and cancelling is reported.

    A channel counts towards the mean from its first sound on.
    """

    def __init__(self, channel: int | None, source: object) -> None:
        self._channel, self._source = channel, source
        self._first: Floats = np.empty(0, np.float32)
        self._dead: list[int] = []
        self._power = np.zeros(3)  # of the channels, of their mean, and the samples looked at
        self._warned = False

    def push(self, rows: Floats) -> Iterator[Floats]:
        mono = to_mono(rows, self._channel)
        if self._channel is None and rows.shape[1] > 1 and len(rows):
            if not len(self._first):
                self._first, self._dead = rows[0].copy(), list(range(rows.shape[1]))
            self._watch_phase(rows[::61], mono[::61])
            if self._dead:
                self._restore_level(rows, mono)
        yield mono

    def flush(self) -> Iterator[Floats]:
        return iter(())

    def _restore_level(self, rows: Floats, mono: Floats) -> None:
        wakes = {}
        for channel in self._dead:
            sounds = np.abs(rows[:, channel] - self._first[channel]) > _DITHER
            wakes[channel] = int(sounds.argmax()) if sounds.any() else len(rows)
        self._dead = [channel for channel, wake in wakes.items() if wake == len(rows)]
        count, offset, start = rows.shape[1], self._first.mean(), 0
        for live, stop in enumerate(sorted(wakes.values()), count - len(wakes)):
            if live:
                mono[start:stop] = (mono[start:stop] - offset) * (count / live) + offset
            start = stop

    def _watch_phase(self, rows: Floats, mono: Floats) -> None:
        self._power += len(rows) * np.array([rows.var(axis=0).mean(), mono.var(), 1])
        apart, mixed, seen = self._power
        if seen >= 50 and mixed < 0.01 * apart and not self._warned:
            self._warned = True
            log.warning(
                "%s: the channels are in opposite phase and cancel; use %s",
                self._source,
                option("channel", 0),
            )


class Resampler:
    """Changes the rate of mono audio, with no delay: n samples become ceil(n × to / from).

    The signal is held at its first and last value beyond its ends, so a DC offset does not ring.
    """

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self._from, self._to = from_rate, to_rate
        self._taken = self._given = 0
        self._first = self._last = np.float32(0)
        if from_rate != to_rate:
            import soxr

            self._soxr = soxr.ResampleStream(from_rate, to_rate, 1)

    def push(self, rows: Floats) -> Iterator[Floats]:
        if self._from == self._to:
            yield rows
        elif len(rows):
            if not self._taken:
                self._first = np.float32(rows[0])
            self._taken, self._last = self._taken + len(rows), np.float32(rows[-1])
            yield from self._resample(rows)

    def flush(self) -> Iterator[Floats]:
        while self._owed:
            yield from self._resample(np.full(1024, self._last))

    @property
    def _owed(self) -> int:
        return -(-self._taken * self._to // self._from) - self._given

    def _resample(self, rows: Floats) -> Iterator[Floats]:
        step = max(1, BLOCK * self._from // self._to)
        for start in range(0, len(rows), step):
            piece = np.subtract(rows[start : start + step], self._first, dtype=np.float32)
            if len(output := self._soxr.resample_chunk(piece)[: self._owed]):
                output += self._first
                self._given += len(output)
                yield output
