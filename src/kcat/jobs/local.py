"""Jobs as forked processes, which share their parent's arrays without copying them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from typing import Any, TypeVar

from kcat.core.errors import KcatError
from kcat.core.options import option

T = TypeVar("T")
R = TypeVar("R")

_work: Callable[[int], Any]


def forked_map(
    function: Callable[[T], R],
    items: Sequence[T],
    count: int,
    prepare: Callable[[], None],
    watch: Callable[[], None],
) -> Iterator[R]:
    """Like `map`, in `count` processes that each call `prepare` first. This one calls `watch`."""
    pool = ProcessPoolExecutor(
        count,
        multiprocessing.get_context("fork"),
        initializer=_start,
        initargs=(lambda index: function(items[index]), prepare),
    )
    try:
        futures = [pool.submit(_call, index) for index in range(len(items))]
        for future in futures:
            while wait([future], timeout=0.2).not_done:
                watch()
            watch()
            yield future.result()
    except BrokenExecutor as error:
        raise KcatError(
            f"a job was killed, perhaps for memory; try fewer with {option('jobs')}"
        ) from error
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown()


def _start(work: Callable[[int], Any], prepare: Callable[[], None]) -> None:
    global _work
    _work = work
    prepare()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _call(index: int) -> Any:
    return _work(index)
