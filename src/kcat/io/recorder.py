"""Cutting a live stream into takes, by a timer or at the press of a key."""

import logging
import math
from pathlib import Path

import numpy as np

from kcat.core.arrays import Floats
from kcat.io.takes import Take

log = logging.getLogger(__name__)

_SHORTEST = 0.05
"""Seconds."""
_FAINT = 10 ** (-45 / 20)
"""A peak below this is worth a warning."""
_CLIPPED = 3
"""So many samples at full scale are more than a peak that just touched it."""


class Recorder:
    """Keeps the audio between `start` and `stop`, and reports on each take.

    A `background` may be faint.
    """

    def __init__(self, folder: Path, rate: int, *, background: bool = False) -> None:
        self.takes: list[Take] = []
        """Those that are finished and kept."""
        self.active = False
        """Whether a take was started, and has not ended."""
        self._folder, self._rate, self._background = folder, rate, background
        self._take: Take | None = None
        self._held: Floats = np.empty(0, np.float32)
        self._position = self._end = self._tail = 0  # samples; the take begins at 0

    @property
    def seconds(self) -> float:
        """How long the active take is. Negative until it begins."""
        return self._position / self._rate

    def start(self, *, after: float = 0, seconds: float | None = None, tail: float = 0) -> None:
        """Begin a take `after` so many seconds. It lacks the `tail` that comes before `stop`."""
        self.active = True
        self._position, self._tail = -round(after * self._rate), round(tail * self._rate)
        self._end = 2**63 if seconds is None else round(seconds * self._rate)

    def push(self, samples: Floats) -> Floats:
        """Returns the samples that came after the take reached its length."""
        if not self.active:
            return samples
        count = min(len(samples), self._end - self._position)
        waiting = np.concatenate([self._held, samples[max(0, -self._position) : count]])
        self._position += count
        ready = max(0, len(waiting) - self._tail)
        self._held = waiting[ready:]
        if ready:
            self._take = self._take or Take(self._folder, self._rate)
            self._take.write(waiting[:ready])
        if self._position == self._end:
            self.stop()
        return samples[count:]

    def stop(self) -> None:
        """End the active take, if there is one. It is kept unless it holds no sound."""
        take = self._release()
        if take is None:
            return
        if take.seconds < _SHORTEST or take.dead:
            take.delete()
            short = take.seconds < _SHORTEST
            cause = "too short" if short else "digital silence; is the input muted?"
            log.warning("the take is not kept: it is %s", cause)
            return
        self.takes.append(take)
        take.close()
        log.info("%s  %.1f s  peak %d dB", take.path, take.seconds, round(decibels(take.peak)))
        if take.clipped >= _CLIPPED:
            log.warning("%s is clipped; lower the gain, or move further away", take.path.name)
        elif take.peak < _FAINT and not self._background:
            log.warning("%s is very faint; raise the gain, or move closer", take.path.name)

    def undo(self) -> None:
        """Drop the active take, or else delete the latest of this recorder's own."""
        if self.active:
            if take := self._release():
                take.delete()
            log.info("dropped the take")
        elif self.takes:
            (take := self.takes.pop()).delete()
            log.info("deleted %s", take.path)
        else:
            log.info("nothing to undo")

    def _release(self) -> Take | None:
        take, self._take = self._take, None
        self.active, self._held = False, self._held[:0]
        return take


def decibels(level: float) -> float:
    """Relative to full scale, and at least -120."""
    return 20 * math.log10(max(level, 1e-6))
