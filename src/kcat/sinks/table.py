"""Rows on standard output."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Queue
from threading import Thread

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.results import write_results
from kcat.sinks.base import Notice, Sink

log = logging.getLogger(__name__)

_BACKLOG = 100_000
"""Rows that wait for a slow reader. None is ever dropped: beyond these, the listening waits."""


class Table(Sink):
    """JSON lines also have the starts, and the clock time."""

    def __init__(self, name: str, format: str, stop: Callable[[], None], *, alone: bool) -> None:
        """`stop` ends the listening: when the reader has gone, or a table that is `alone` fails."""
        self._name, self._format, self._stop, self._alone = name, format, stop, alone
        self._queue = Queue[Notice | None](_BACKLOG)
        self._failure: Exception | None = None
        self._notices = iter(self._queue.get, None)
        self._thread = Thread(target=self._write, name="table", daemon=True)
        self._thread.start()

    def send(self, notice: Notice) -> None:
        self._queue.put(notice)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        if self._failure:
            try:
                raise self._failure
            finally:
                self._failure = None  # a cycle would keep soxr's stream alive, which complains

    def _write(self) -> None:
        extra = ["time"] if self._format == "jsonl" else []
        try:
            rows = self._rows(len(extra))
            write_results(None, rows, timed=True, events=True, format=self._format, extra=extra)
        except (KcatError, BrokenPipeError) as error:
            self._failure = error
            if self._alone or isinstance(error, BrokenPipeError):
                self._stop()
            else:
                log.warning("%s; listening goes on without it", error)
        for _ in self._notices:
            pass

    def _rows(self, extras: int) -> Iterator[Span]:
        name, path, notice = self._name, Path(self._name), None
        for notice in self._notices:
            _, label, onset, offset, confidence = notice.change
            extra = (notice.time,)[:extras]
            yield Span(name, path, label, onset, offset, confidence=confidence, extra=extra)
        if notice is None:
            yield Span(name, path)
