"""The process that the user started: it hands each step to an array, and gathers the results."""

import hashlib
import logging
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kcat import jobs
from kcat.core import progress
from kcat.core.errors import KcatError, some
from kcat.io.lock import locked
from kcat.jobs import store
from kcat.jobs.slurm import Queue
from kcat.jobs.steps import TASK, Plan, Steps, result_file

log = logging.getLogger(__name__)

_TASKS = 64
_LONGEST_PAUSE = 10.0
"""Seconds between questions to the controller, which all of a cluster's users share."""
_LOG_LINES = 10
_EXPORTED = "KCAT_", "PYTHON", "NPY_", "NUMBA_", "OPENBLAS_", "MKL_"
"""Variables that choose options, code, or the processor's instructions and so the rounding."""


@contextmanager
def submitting(folder: Path, options: str, tasks: int | None) -> Iterator[None]:
    """Run the block's jobs on Slurm. `folder` outlasts a failure if there is work to resume."""
    name = f"kcat-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]}"
    submitter = Submitter(folder, Queue(name, options), tasks or _TASKS)
    resumed, finished = folder.exists(), False
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as lock:
        lock.enter_context(
            locked(folder / "lock", f"{folder}: the same command is running already")
        )
        try:
            with jobs.through(submitter):
                yield
            finished = True
        finally:
            lock.close()  # NFS cannot remove an open file
            if finished or not (resumed or submitter.submitted):
                shutil.rmtree(folder, ignore_errors=True)
            else:
                log.info("Finished parts are kept in %s", folder)


class Submitter(Steps):
    def __init__(self, folder: Path, queue: Queue, tasks: int) -> None:
        super().__init__(folder)
        self._queue, self._tasks = queue, tasks
        self.submitted = False

    def run(self, function: Callable[[Any], Any], items: Sequence[Any], what: str) -> list[Any]:
        step = self._next()
        step.mkdir(parents=True, exist_ok=True)
        try:
            self._complete(step, len(items), what)
        except (KeyboardInterrupt, SystemExit):
            self._queue.cancel()
            raise
        results = []
        for index in range(len(items)):
            result, messages = store.load(result_file(step, index))
            for level, message in messages:
                log.log(level, "%s", message)
            results.append(result)
        return results

    def once(self, function: Callable[[], Any]) -> Any:
        step = self._next()
        path = result_file(step, 0)
        if not path.exists():
            store.save(path, self._within(step, function))
        return store.load(path)

    def _complete(self, step: Path, total: int, what: str) -> None:
        plan_file = step / "plan.npz"
        if plan_file.exists():  # its submitter died, and two tasks must never share an item
            _announce(f"{what}: waiting for any tasks of the last run")
            self._wait(plan_file, total, what)
        if not (missing := _missing(step, total)):
            return
        tasks = min(len(missing), self._tasks, self._queue.largest_array())
        plan = Plan(what, total, [missing[task::tasks] for task in range(tasks)])
        for old in step.glob("*.log"):
            old.unlink()
        store.save(plan_file, plan)
        job = self._queue.submit(_script(plan_file), tasks, step)
        self.submitted = True
        _announce(f"{what}: {len(missing)} of {total} parts go to Slurm job {job}")
        self._wait(plan_file, total, what)
        if missing := _missing(step, total):
            raise _failure(step, plan, job, set(missing))

    def _wait(self, plan_file: Path, total: int, what: str) -> None:
        """Until every result is there, or no task is left that could bring one."""
        left, start, told = total, time.monotonic(), ""
        with progress.task(what, total) as advance:
            while left and self._queue.is_busy():
                if self._queue.reason not in ("", told):
                    told = self._queue.reason
                    _announce(f"{what}: Slurm has yet to start tasks; its reason is {told}")
                time.sleep(min(0.1 + (time.monotonic() - start) / 10, _LONGEST_PAUSE))
                before, left = left, len(_missing(plan_file.parent, total))
                advance(before - left)
        plan_file.unlink()  # a change of its own also makes an NFS client list the folder anew


def _announce(message: str) -> None:
    """Past `logging.disable`, with which a caller may hush its jobs: the wait can take hours."""
    log.handle(logging.makeLogRecord({"levelno": logging.INFO, "msg": message}))


def _missing(step: Path, total: int) -> list[int]:
    stored = set(step.iterdir())
    return [index for index in range(total) if result_file(step, index) not in stored]


def _script(plan_file: Path) -> str:
    """This very command. Its variables are spelled out, as a site may export none to jobs."""
    variables = {k: v for k, v in os.environ.items() if k.startswith(_EXPORTED)}
    variables[TASK] = str(plan_file)
    exports = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())])
    command = shlex.join([sys.executable, *sys.orig_argv[1:]])
    return f"#!/bin/sh\ncd {shlex.quote(str(Path.cwd()))} || exit\n{exports}\nexec {command}\n"


def _failure(step: Path, plan: Plan, job: str, missing: set[int]) -> KcatError:
    failed = [task for task, share in enumerate(plan.shares) if missing.intersection(share)]
    lines = [
        f"{plan.what}: {len(failed)} of {len(plan.shares)} Slurm tasks failed or were cancelled: "
        + some(f"{job}_{task}" for task in failed)
    ]
    logs = [path for task in failed if (path := step / f"{task}.log").exists()]
    for path in logs[:3]:
        tail = path.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]
        lines += [f"{path}:", *(f"  {line}" for line in tail or ["(empty)"])]
    if not logs:
        lines.append(f"No log: they never started, or their nodes cannot write to {step}")
    lines.append(f"Run the command again to do the missing {len(missing)} of {plan.total} parts.")
    return KcatError("\n".join(lines))
