"""A process that does jobs, as seen from inside. All that it has to say goes to its parent."""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple, TypeAlias

from kcat import jobs
from kcat.core import process, progress
from kcat.core.errors import KcatError
from kcat.core.options import named_as_flags

Report: TypeAlias = tuple[Literal["progress", "message", "result", "error"], Any]

_LEAST_SHARE = 0.01
"""Of a job. Less progress than this is saved up."""


class Work(NamedTuple):
    """What to do with the items that follow, and what a spawned process cannot know by itself."""

    function: Callable[[Any], Any]
    log_level: int
    flags: bool
    """Whether messages name options as flags."""


def serve(parent: Connection, inherited: Work | None) -> None:
    """Do each item that the parent sends. A forked process has its work already."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if inherited:
        dumps: Callable[[Any], bytes] = pickle.dumps
    else:
        process.tune()
        from cloudpickle import dumps  # type: ignore[no-redef]
    jobs.use(1)
    multiprocessing.current_process().daemon = False  # or it could not use `jobs.ahead`
    progress.show_with(progress.silent)

    def report(message: Report) -> None:
        parent.send_bytes(dumps(message))

    logger, work = logging.getLogger("kcat"), inherited
    logger.handlers, logger.propagate = [_Forwarder(report)], False
    with suppress(EOFError, ConnectionError):  # the parent has died
        while True:
            if isinstance(received := parent.recv(), Work):
                work = received
                logger.setLevel(work.log_level)
            else:
                assert work
                _perform(work, received, report)


def _perform(work: Work, item: Any, report: Callable[[Report], None]) -> None:
    saved = 0.0

    def advance(share: float) -> None:
        nonlocal saved
        if (saved := saved + share) >= _LEAST_SHARE:
            report(("progress", saved))
            saved = 0.0

    try:
        with named_as_flags() if work.flags else nullcontext(), jobs.reporting(advance):
            report(("result", work.function(item)))
    except Exception as error:
        if not isinstance(error, KcatError):
            error.add_note(f"In a job: {traceback.format_exc()}")
        report(("error", error))


class _Forwarder(QueueHandler):
    def __init__(self, report: Callable[[Report], None]) -> None:
        logging.Handler.__init__(self)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report(("message", self.prepare(record)))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
