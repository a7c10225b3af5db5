"""Running independent pieces of work side by side. Results never depend on how."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from kcat.core import progress

T = TypeVar("T")
R = TypeVar("R")

_count = 1


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use(count: int | None) -> None:
    """Set how many jobs run at once; None for all cores."""
    global _count
    _count = count or cores()


def run(function: Callable[[T], R], items: Sequence[T], what: str) -> list[R]:
    """`function` of each item, in order. It may be a closure, but must leave shared state alone."""
    results = []
    with progress.task(what, len(items)) as advance:
        if _count > 1 and len(items) > 1 and hasattr(os, "fork"):
            from kcat.jobs.local import forked_map

            stream = forked_map(function, items, min(_count, len(items)), lambda: use(1))
        else:
            stream = map(function, items)
        for result in stream:
            results.append(result)
            advance(1)
    return results


def batches(items: Sequence[T], count: int = 64) -> list[Sequence[T]]:
    """Cut many small items into at most `count` runs, the same for any number of jobs."""
    size = max(1, -(-len(items) // count))
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def scratch(beside: Path | None) -> Iterator[Path]:
    """A folder that all jobs can write to, on the disk of an output where there is one."""
    parent = beside.resolve().parent if beside and not beside.is_char_device() else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", parent) as folder:
        yield Path(folder)
