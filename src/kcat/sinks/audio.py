"""Each event's audio, in a folder that `review` and `train` take."""

from collections import deque
from pathlib import Path

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.options import option
from kcat.io.saved import SavedFolder, name_of
from kcat.sinks.base import Notice, Sink
from kcat.sinks.worker import Worker

MARGIN = 1.0
"""Seconds that are kept before and after an event."""
LONGEST = 60.0
"""Seconds in a file at most. They are the first of a longer event."""
_MEMORY = 2.5 * LONGEST
"""Seconds of audio that are held. An event that is announced later than this loses its start."""
_BACKLOG = 50_000_000
"""Samples that may wait for a slow disk."""


class Audio(Sink):
    def __init__(self, folder: SavedFolder, rate: int) -> None:
        self._rate, self._blocks, self._first, self._heard = rate, deque[Floats](), 0, 0
        self._wanted: dict[tuple[str, float], tuple[int, Notice]] = {}
        """The first sample and the latest news of each event that is not yet saved."""
        self._worker = Worker[tuple[Path, Floats]](
            option("save"), lambda clip: folder.add(*clip, rate), _BACKLOG
        )

    def hear(self, samples: Floats) -> None:
        self._save(until=self._heard)
        while self._blocks and self._heard - self._first > _MEMORY * self._rate:
            self._first += len(self._blocks.popleft())
        if len(samples):
            self._blocks.append(samples)
            self._heard += len(samples)

    def send(self, notice: Notice) -> None:
        state, label, onset, *_ = notice.change
        if state == "start":
            start = max(round((onset - MARGIN) * self._rate), self._first)
            self._wanted[label, onset] = start, notice
        elif wanted := self._wanted.get((label, onset)):
            self._wanted[label, onset] = wanted[0], notice

    def close(self) -> None:
        self._save(until=np.inf)
        self._worker.close()

    def _save(self, until: float) -> None:
        """Hand over the events whose last sample has come."""
        for key, (start, (change, clock)) in list(self._wanted.items()):
            stop = start + round(LONGEST * self._rate)
            if change.offset is not None:
                stop = min(stop, round((change.offset + MARGIN) * self._rate))
            if stop <= until:
                del self._wanted[key]
                name = name_of(change.label, clock, change.confidence)
                samples = self._between(start, stop)
                self._worker.put((name, samples), len(samples))

    def _between(self, start: int, stop: int) -> Floats:
        parts, end = [np.empty(0, np.float32)], self._heard
        for block in reversed(self._blocks):
            if end <= start:
                break
            end -= len(block)
            parts.append(block[max(0, start - end) : max(0, stop - end)])
        return np.concatenate(parts[::-1])
