"""Running independent pieces of work side by side. Results never depend on how."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TypeVar, cast

from kcat.core import progress
from kcat.jobs.steps import Steps, folder_name

if TYPE_CHECKING:
    from kcat.jobs.local import Worker

T = TypeVar("T")
R = TypeVar("R")

_BUNDLE, _BUNDLE_SECONDS = 16, 0.2
"""`ahead` passes so many items at once, so that a slow one seldom makes the other process wait; but
no more than this much work, which bounds their memory."""

_count = 1
_cluster: Steps | None = None
_running: list[progress.Advance] = []
"""For each job that this process is within, what takes its progress."""
_spawned: list["Worker"] = []
"""Idle processes, which last until the next `use`."""


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count() -> int:
    """How many jobs may run at once."""
    return _count


def use(count: int | None) -> None:
    """Set how many jobs run at once; None for all cores."""
    global _count
    _count = count or cores()
    while _spawned:
        _spawned.pop().stop()


@contextmanager
def using(count: int | None) -> Iterator[None]:
    """`use(count)` within the block only."""
    outer = _count
    use(count)
    try:
        yield
    finally:
        use(outer)


@contextmanager
def through(cluster: Steps | None) -> Iterator[None]:
    """Send the block's jobs through a cluster or, for None, keep them on this machine."""
    global _cluster
    outer, _cluster = _cluster, cluster
    try:
        yield
    finally:
        _cluster = outer


def run(function: Callable[[T], R], items: Sequence[T], what: str) -> list[R]:
    """`function` of each item, in order. It may be a closure, but must leave shared state alone.

    Outside Linux, the function and the items must be what cloudpickle can send.
    For a cluster, results must be what `jobs.store` can hold, and files go to `scratch` only.
    """
    if _cluster:
        return _cluster.run(function, items, what)

    done = [0.0] * len(items)

    def advance_job(index: int, share: float) -> None:
        before, done[index] = done[index], min(1.0, done[index] + share)
        shown(done[index] - before)

    def job(index: int) -> R:
        with reporting(partial(advance_job, index)):
            result = function(items[index])
        advance_job(index, 1)
        return result

    with progress.task(what, len(items)) as shown:
        if (workers := min(_count, len(items))) > 1:
            from kcat.jobs.local import parallel_map

            return parallel_map(function, items, workers, advance_job, _spawned)
        return list(map(job, range(len(items))))


def each(function: Callable[[T], R], items: Sequence[T], what: str) -> list[R]:
    """Like `run`, for items that are too many and too small for a job each."""
    done = run(lambda batch: list(map(function, batch)), batches(items), what)
    return [result for batch in done for result in batch]


def ahead(produce: Callable[[], Iterator[T]]) -> Iterator[T]:
    """What `produce()` yields, worked out by another process while this one uses what came before.

    Outside Linux, the function must be what cloudpickle can send.
    """
    from kcat.jobs.local import calls_ahead

    started: list[Iterator[T]] = []

    def bundle() -> list[T]:
        if not started:
            started.append(produce())
        items, deadline = [], monotonic() + _BUNDLE_SECONDS
        for item in islice(started[0], _BUNDLE):
            items.append(item)
            if monotonic() > deadline:
                break
        return items

    with closing(calls_ahead(bundle, advance)) as bundles:
        while items := next(bundles):
            yield from items


def advance(share: float) -> None:
    """Lets a long job say that this much more of it is done, so that its run's bar moves."""
    if _running:
        _running[-1](share)


@contextmanager
def reporting(to: progress.Advance) -> Iterator[None]:
    """Make the block a job, whose calls of `advance` go `to` there."""
    _running.append(to)
    try:
        yield
    finally:
        _running.pop()


def once(function: Callable[[], R]) -> R:
    """`function()`, which may run jobs. On a cluster, later tasks get its result, not its work.

    Each task repeats whatever else comes before its `run`, so this is for work that is slow, or
    that writes to `scratch`. Later jobs must not rely on objects that it changes.
    """
    return cast(R, _cluster.once(function)) if _cluster else function()


def batches(items: Sequence[T], count: int = 64) -> list[Sequence[T]]:
    """Cut many small items into at most `count` runs, the same for any number of jobs."""
    size = max(1, -(-len(items) // count))
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def scratch(beside: Path | None) -> Iterator[Path]:
    """A folder that all jobs can write to, on the disk of an output where there is one."""
    if _cluster:
        yield _cluster.scratch()
        return
    parent = _folder_of(beside)
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", parent) as folder:
        yield Path(folder)


def work_folder(beside: Path | None, digest: str) -> Path:
    """Where a cluster keeps the results of the run with this digest."""
    return (_folder_of(beside) or Path.cwd()) / folder_name(digest)


def _folder_of(output: Path | None) -> Path | None:
    if output is None or output.is_char_device() or output.is_fifo():
        return None
    return output.resolve().parent
