"""Slow work, kept away from the listening."""

import logging
import math
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from time import monotonic
from typing import Generic, TypeVar

from kcat.core.errors import KcatError

log = logging.getLogger(__name__)

T = TypeVar("T")

_REPEAT = 600.0
"""Seconds before the same kind of trouble is reported again."""


class Trouble:
    """Reports one kind of failure, without filling the log when it goes on for weeks."""

    def __init__(self, source: str) -> None:
        self._source, self._reported, self._unreported = source, -math.inf, 0

    def report(self, message: object) -> None:
        if monotonic() < self._reported + _REPEAT:
            self._unreported += 1
            return
        more = f" (repeats since the last report: {self._unreported})" if self._unreported else ""
        log.warning("%s: %s%s", self._source, message, more)
        self._reported, self._unreported = monotonic(), 0

    def close(self) -> None:
        if self._unreported:
            log.warning("%s: repeats since that report: %d", self._source, self._unreported)


class Worker(Generic[T]):
    """Handles items in order, on a thread. A failure is reported, and the next item is tried."""

    def __init__(self, source: str, handle: Callable[[T], object], backlog: int) -> None:
        """An item is dropped, and that is reported, if those that wait weigh `backlog` or more."""
        self._handle, self._queue = handle, SimpleQueue[tuple[T, int] | None]()
        self._backlog, self._accepted, self._handled = backlog, 0, 0
        self._failures, self._drops = Trouble(source), Trouble(source)
        self._thread = Thread(target=self._run, name=source, daemon=True)
        self._thread.start()

    def put(self, item: T, weight: int = 1) -> None:
        if self._accepted - self._handled >= self._backlog:
            self._drops.report(f"it is {self._queue.qsize()} events behind, and misses one")
        else:
            self._accepted += weight
            self._queue.put((item, weight))

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._failures.close()
        self._drops.close()

    def _run(self) -> None:
        for item, weight in iter(self._queue.get, None):
            try:
                self._handle(item)
            except (KcatError, OSError, ValueError) as error:
                self._failures.report(error)
            self._handled += weight
