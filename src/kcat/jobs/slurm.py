"""Slurm's own commands: submitting an array, watching it and cancelling it."""

import logging
import os
import re
import shlex
import subprocess
from pathlib import Path

from kcat.core.errors import KcatError

log = logging.getLogger(__name__)

_RESERVED = re.compile(r"-[aeoJMW].*|--(array|error|output|job-name|clusters?|wait|wrap)(=.*)?")
"""Options that would hide the tasks or their logs from kcat."""


class Queue:
    """The arrays of one run, which share a job name.

    The name finds them where an id would not: after Ctrl-C during `sbatch`, or in a rerun. And
    `squeue` fails for an id that Slurm has forgotten, just as it does when Slurm is down.
    """

    def __init__(self, name: str, options: str) -> None:
        try:
            self._options = shlex.split(options)
        except ValueError as error:
            raise KcatError(f"--slurm: {str(error).lower()} in: {options}") from error
        if word := next(filter(_RESERVED.fullmatch, self._options), None):
            raise KcatError(f"--slurm: leave out {word}; kcat lays out and follows its own arrays")
        self._name = name
        self._silent = False
        self.reason = ""
        """Why tasks were pending at the last `is_busy`, in Slurm's words."""

    @property
    def _selection(self) -> tuple[str, str]:
        return f"--name={self._name}", f"--user={os.getuid()}"

    def largest_array(self) -> int:
        config = _call("scontrol", "show", "config")
        limits = re.findall(r"(?:MaxArraySize|max_array_tasks) *= *(\d+)", config)
        return max(1, min(map(int, limits), default=1))

    def submit(self, script: str, tasks: int, logs: Path) -> str:
        """Queue tasks 0 to `tasks` − 1, which write `logs`/TASK.log. Returns the job's id."""
        if "\\" in str(logs):  # it turns off %a, and has no escape
            raise KcatError(f"{logs}: Slurm cannot write logs below a name with a backslash")
        pattern = str(logs).replace("%", "%%") + "/%a.log"
        answer = _call(
            "sbatch",
            *self._options,
            "--parsable",
            f"--job-name={self._name}",
            f"--array=0-{tasks - 1}",
            f"--output={pattern}",
            f"--error={pattern}",
            text=script,
        )
        return answer.strip()

    def is_busy(self) -> bool:
        """Whether a task may still run. Tasks outlive a controller that does not answer."""
        try:
            listed = _call("squeue", *self._selection, "--all", "--noheader", "--format=%t %r")
        except Refusal as error:
            if not self._silent:
                log.warning("still waiting, though %s", error)
            self._silent = True
            return True
        self._silent = False
        reasons = {line[3:].strip() for line in listed.splitlines() if line.startswith("PD ")}
        self.reason = "; ".join(sorted(reasons - {"None"}))  # until the scheduler has looked
        return bool(listed.strip())

    def cancel(self) -> None:
        try:
            _call("scancel", *self._selection)
        except KcatError as error:
            log.warning("tasks named %s may still run: %s", self._name, error)


class Refusal(KcatError):
    """A Slurm command ran, and failed."""


def _call(*words: str, text: str = "") -> str:
    # A user's own defaults for these two, such as a partition, would hide tasks.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    try:
        done = subprocess.run(words, input=os.fsencode(text), capture_output=True, env=env)
    except FileNotFoundError as error:
        raise KcatError(f"--slurm needs Slurm's {words[0]}, which is not on the PATH") from error
    if done.returncode:
        raise Refusal(f"{words[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
