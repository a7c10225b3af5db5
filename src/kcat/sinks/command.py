"""A shell command for each start and end. What was heard reaches it only as variables."""

import os
import subprocess
from contextlib import suppress
from time import monotonic, sleep

from kcat.core.errors import KcatError
from kcat.core.options import option
from kcat.sinks.base import PASSWORD, Notice, Sink
from kcat.sinks.worker import Trouble, Worker

PATIENCE = 5.0
"""Seconds for which a run holds up the next, so that an end does not overtake its start."""
_HURRIED = 0.25
_AT_ONCE, _BACKLOG = 32, 10_000
STANDARD_ERROR = 2


class Command(Sink):
    def __init__(self, command: str, output: int = STANDARD_ERROR) -> None:
        """What the command prints goes to the file descriptor `output`."""
        if not command.strip():
            raise KcatError(f"{option('exec')}: the command is empty")
        self._command, self._running = command, list[subprocess.Popen[bytes]]()
        self._output, self._patience = output, PATIENCE
        self._slow, self._failed = Trouble(option("exec")), Trouble(option("exec"))
        self._worker = Worker(option("exec"), self._run, _BACKLOG)

    def send(self, notice: Notice) -> None:
        self._worker.put(notice)

    def hurry(self) -> None:
        self._patience = _HURRIED

    def close(self) -> None:
        self._worker.close()
        self._failed.close()

    def _run(self, notice: Notice) -> None:
        while len(self._running) >= _AT_ONCE:
            sleep(0.1)
            self._reap()
        # Standard input may be the audio, and standard output the table. In a session of its own,
        # the command for a last event survives the Ctrl-C that ends that event.
        process = subprocess.Popen(
            self._command,
            shell=True,
            env=_environment(notice),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            start_new_session=True,
        )
        self._running.append(process)
        began = monotonic()
        while process.poll() is None and monotonic() < began + self._patience:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_HURRIED)
        self._reap()
        if process in self._running:
            self._slow.report(
                f"the command still runs after {self._patience:g} s; the next will not wait"
            )

    def _reap(self) -> None:
        for process in [process for process in self._running if process.poll() is not None]:
            self._running.remove(process)
            if process.returncode:
                self._failed.report(f"the command ended with status {process.returncode}")


def _environment(notice: Notice) -> dict[str, str]:
    state, label, onset, offset, confidence = notice.change
    return {name: value for name, value in os.environ.items() if name != PASSWORD} | {
        "KCAT_LABEL": label,
        "KCAT_STATE": state,
        "KCAT_CONFIDENCE": f"{confidence:.3f}",
        "KCAT_TIME": notice.time,
        "KCAT_DURATION": "" if offset is None else f"{offset - onset:.3f}",
    }
