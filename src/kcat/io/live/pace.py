"""Whether the decoder keeps up with a live source."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

log = logging.getLogger(__name__)


class Pace:
    """Warns when audio is taken more slowly than it was recorded.

    The lag is wall time less audio time. A piped file soon drives it below zero, also after a
    stall. A live source cannot, so its lag lasts, or is still there when the input runs dry.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._due = monotonic()  # when the audio so far would end, played in real time
        self._late_since: float | None = None
        self._limit = 1.0

    def heard(self, seconds: float) -> None:
        self._due += seconds
        now = monotonic()
        if now - self._due <= self._limit:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = now
        elif now - self._late_since > 1:
            self._warn(now - self._due)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around a wait for input: time that the source takes is no lag of ours."""
        if (lag := monotonic() - self._due) > self._limit:
            self._warn(lag)
        yield
        self._due = max(self._due, monotonic())

    def _warn(self, lag: float) -> None:
        self._limit = 2 * lag
        log.warning(
            "%s: decoding fell %.1f s behind real time; a live source may lose audio",
            self._name,
            lag,
        )
