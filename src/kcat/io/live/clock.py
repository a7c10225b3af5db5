"""The clock time of each moment in a stream, from when its audio arrived."""

import sys
import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

_TOLERANCE = 0.04
"""Seconds by which an estimate may be off before it is replaced."""
_DRIFT = 0.01
"""The share by which a sound card may run fast."""
_STRETCHES = 20_000
"""How many are remembered. A card that is off by 0.01% starts one every seven minutes."""
_PACE_WINDOW, _PACE_RATIO = 2.0, 1.2
"""A source is live once it has kept this near to real time for so many seconds."""
_BURST = 60.0
"""The most seconds of audio that a live source may have stored up when it is first read."""


def uptime() -> float:
    """Seconds on a clock that is never set, and that runs on while the computer sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


class _Stretch(NamedTuple):
    """From `start` seconds of audio on, a moment's uptime is its seconds plus `offset`."""

    start: float
    offset: float
    measured: float
    """The audio time at which the offset was found."""


class Clock:
    """Follows the offset between audio time and uptime, and turns uptime into clock time.

    Audio cannot arrive before it is recorded, so the offset is the lower envelope of the arrivals.
    Late audio starts a new stretch. If the source then catches up, the audio was only held up, and
    the stretch is taken back. If not, audio was lost, the computer slept, or the card is slow.

    Clock time is uptime plus the present difference between the two, so that a correction of the
    system clock also corrects earlier moments.
    """

    def __init__(
        self, steady: Callable[[], float] = uptime, wall: Callable[[], float] = time.time
    ) -> None:
        self._steady, self._wall = steady, wall
        self._lock = threading.Lock()
        self._stretches: deque[_Stretch] = deque(maxlen=_STRETCHES)
        self._first = self._latest = steady()  # arrivals
        self._boot = wall() - steady()
        self._seconds = 0.0
        self._window = (0.0, 0.0)  # the audio time and the uptime at which it began
        self._paced = False

    def arrived(self, seconds: float, at: float) -> None:
        """The audio up to `seconds` was there at uptime `at`."""
        with self._lock:
            if not self._stretches:
                self._first, self._window = at, (seconds, at)
            start, offset, stretches = self._seconds, at - seconds, self._stretches
            while stretches and (
                stretches[-1].offset - offset > _DRIFT * (seconds - stretches[-1].measured)
            ):
                start = stretches.pop().start
            if not stretches or abs(offset - stretches[-1].offset) > _TOLERANCE:
                stretches.append(_Stretch(start, offset, seconds))
            self._seconds, self._latest = seconds, at
            if (elapsed := at - self._window[1]) >= _PACE_WINDOW:
                speed = (seconds - self._window[0]) / elapsed
                self._paced |= 1 / _PACE_RATIO < speed < _PACE_RATIO
                self._window = seconds, at

    def time_at(self, seconds: float) -> datetime:
        """In the local zone. For a file, it is the first arrival plus `seconds`."""
        with self._lock:
            offset = self._first
            if self._is_live():
                after = bisect_right(self._stretches, seconds, key=lambda stretch: stretch.start)
                offset = self._stretches[max(0, after - 1)].offset
            return datetime.fromtimestamp(self._boot_time() + offset + seconds, UTC).astimezone()

    def _is_live(self) -> bool:
        elapsed = self._latest - self._first
        return 0 < self._seconds <= (_BURST + _PACE_RATIO * elapsed if self._paced else elapsed)

    def _boot_time(self) -> float:
        """The clock time of uptime 0. It stays exactly the same until the clock is set."""
        before, wall, after = self._steady(), self._wall(), self._steady()
        if not wall - after - _TOLERANCE <= self._boot <= wall - before + _TOLERANCE:
            self._boot = wall - after
        return self._boot
