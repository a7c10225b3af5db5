"""One task of an array: it replays the command up to its step, does its share, and exits."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from kcat import jobs
from kcat.core.errors import KcatError
from kcat.jobs import store
from kcat.jobs.steps import Outcome, Plan, Steps, folder_name, result_file

log = logging.getLogger(__name__)

_ASTRAY = "the input, the options or kcat itself changed after submission, or differ on this node"


@contextmanager
def performing(plan_file: Path, digest: str) -> Iterator[None]:
    """Make the block a task. `digest` is of the run as this process sees it."""
    folder = next((p for p in plan_file.parents if p.name == folder_name(digest)), None)
    if folder is None:
        raise KcatError(_ASTRAY)
    jobs.use(min(jobs.cores(), int(os.environ.get("SLURM_CPUS_ON_NODE", 1))))
    with jobs.through(Task(folder, plan_file, int(os.environ["SLURM_ARRAY_TASK_ID"]))):
        yield
    raise KcatError(_ASTRAY)


class Task(Steps):
    def __init__(self, folder: Path, plan_file: Path, number: int) -> None:
        super().__init__(folder)
        self._step, self._number = plan_file.parent, number
        self._plan: Plan = store.load(plan_file)

    def run(self, function: Callable[[Any], Any], items: Sequence[Any], what: str) -> list[Any]:
        step = self._next()
        if step != self._step:
            return [store.load(result_file(step, index)).result for index in range(len(items))]
        if (what, len(items)) != (self._plan.what, self._plan.total):
            raise KcatError(_ASTRAY)

        def perform(index: int) -> None:
            store.save(result_file(step, index), _outcome(function, items[index]))

        # Slurm starts a task again after preempting it.
        share = [i for i in self._plan.shares[self._number] if not result_file(step, i).exists()]
        log.info("%s: parts %s on %s", what, share, os.environ.get("SLURMD_NODENAME"))
        with jobs.through(None):
            jobs.run(perform, share, what)
        sys.exit()

    def once(self, function: Callable[[], Any]) -> Any:
        step = self._next()
        if self._step.is_relative_to(step):
            return self._within(step, function)
        return store.load(result_file(step, 0))


def _outcome(function: Callable[[Any], Any], item: Any) -> Outcome:
    """The messages go with the result, as nobody reads the log of a task that succeeds."""
    logger, heard = logging.getLogger("kcat"), BufferingHandler(sys.maxsize)
    logger.addHandler(heard)
    try:
        return Outcome(function(item), [(r.levelno, r.getMessage()) for r in heard.buffer])
    finally:
        logger.removeHandler(heard)
