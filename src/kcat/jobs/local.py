"""Jobs as processes on this machine.

On Linux they are forked for each run, and share their parent's arrays. Forking is unsafe on macOS
and absent on Windows. There they are spawned, get the function by cloudpickle, and stay for later
runs, as each takes a while to load its modules.
"""

import logging
import multiprocessing
import os
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import wait
from pickle import dumps, loads
from types import ModuleType
from typing import Any, cast

from kcat.core.errors import KcatError, unknown
from kcat.core.options import are_flags, option
from kcat.jobs.worker import Report, Work, serve

_METHODS = ("fork", "spawn") if sys.platform == "linux" else ("spawn",)
_MOST_SPAWNED = 60
"""Windows waits for at most 63 pipes at once."""


class Worker:
    """A process that does jobs, as its parent sees it. Given its work, it is forked."""

    def __init__(self, work: Work | None = None) -> None:
        context: Any = multiprocessing.get_context("fork" if work else "spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs, work), daemon=True)
        with theirs:
            self._process.start()

    def send(self, pickled: bytes) -> None:
        with _alive():
            self.pipe.send_bytes(pickled)

    def receive(self) -> Report:
        """The next report. A message is also logged."""
        with _alive():
            pickled = self.pipe.recv_bytes()
        kind, value = report = cast(Report, loads(pickled))
        if kind == "message" and logging.getLogger(value.name).isEnabledFor(value.levelno):
            logging.getLogger(value.name).handle(value)
        return report

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def parallel_map(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    count: int,
    advance: Callable[[int, float], None],
    spawned: list[Worker],
) -> list[Any]:
    """Like `map`, in `count` processes. `advance` takes an item's index and a share of its work.

    `spawned` holds idle workers between runs, and is the caller's to stop.
    """
    with _employed(function, items, count, spawned) as (workers, pickled_items):
        return _share_out(workers, pickled_items, advance)


def calls_ahead(
    function: Callable[[], Any], advance: Callable[[float], None]
) -> Generator[Any, None, None]:
    """The results of endless calls in another process, which is always busy with the next."""
    with _employed(lambda _: function(), [None], 1, []) as ([worker], [call]):
        worker.send(call)
        while True:
            worker.send(call)
            while (report := worker.receive())[0] in ("progress", "message"):
                if report[0] == "progress":
                    advance(report[1])
            if report[0] == "error":
                raise report[1]
            yield report[1]


@contextmanager
def _employed(
    function: Callable[[Any], Any], items: Sequence[Any], count: int, spawned: list[Worker]
) -> Iterator[tuple[list[Worker], Iterator[bytes]]]:
    """Workers that have the function, and what to send one of them for each item."""
    if (method := os.environ.get("KCAT_START_METHOD") or _METHODS[0]) not in _METHODS:
        raise unknown("KCAT_START_METHOD", method, _METHODS)
    work = Work(function, logging.getLogger("kcat").getEffectiveLevel(), are_flags())
    workers: list[Worker] = []
    try:
        if method == "fork":
            inherited = work._replace(function=lambda index: function(items[index]))
            workers.extend(Worker(inherited) for _ in range(count))
            yield workers, map(dumps, range(len(items)))
            return

        import cloudpickle

        pickled = cloudpickle.dumps(work)
        with _main_hidden():
            for _ in range(min(count, _MOST_SPAWNED)):
                workers.append(spawned.pop() if spawned else Worker())
        for worker in workers:
            worker.send(pickled)
        del pickled
        yield workers, map(cloudpickle.dumps, items)
        spawned += workers
        workers = []
    finally:
        for worker in workers:
            worker.stop()


def _share_out(
    workers: list[Worker], items: Iterator[bytes], advance: Callable[[int, float], None]
) -> list[Any]:
    """Of several errors it raises that of the earliest item, as one process would."""
    waiting, results, errors = enumerate(items), dict[int, Any](), dict[int, Exception]()
    busy: dict[Any, tuple[Worker, int]] = {}

    def employ(worker: Worker) -> None:
        if not errors and (following := next(waiting, None)):
            busy[worker.pipe] = worker, following[0]
            worker.send(following[1])

    for worker in workers:
        employ(worker)
    while busy:
        for pipe in wait(busy):
            worker, index = busy[pipe]
            kind, value = worker.receive()
            if kind == "progress":
                advance(index, value)
            elif kind != "message":
                (results if kind == "result" else errors)[index] = value
                del busy[pipe]
                employ(worker)
                advance(index, 1)
        if errors and all(index > min(errors) for _, index in busy.values()):
            raise errors[min(errors)]
    return [results[index] for index in sorted(results)]


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise KcatError(
            f"a job was killed, perhaps for memory; try fewer with {option('jobs')}"
        ) from error


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Keeps a spawned process from running the user's script again, which may have no guard.

    It needs nothing from there, as cloudpickle sends a script's functions and classes whole.
    """
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
