"""Stands in for sbatch, squeue, scancel and scontrol, by the name that it is called by.

Tasks start at once, in another folder and with a bare environment. Like the real sbatch, it says
nothing of how they end. Its state is in the folder that holds it.
"""

import contextlib
import fcntl
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

STATE, NAME = os.path.split(sys.argv[0])
STATE = Path(STATE)
OPTIONS = dict(word.partition("=")[::2] for word in sys.argv[1:])
LARGEST = int(os.environ.get("FAKE_MAX_ARRAY_SIZE", 1001))


def sbatch():
    last = int(OPTIONS["--array"].removeprefix("0-"))
    if last >= LARGEST:
        sys.exit("sbatch: error: Batch job submission failed: Invalid job array specification")
    if OPTIONS.get("--partition") == "nowhere":
        sys.exit("sbatch: error: invalid partition specified: nowhere")
    job = len(list(STATE.glob("*.json"))) + 1
    (STATE / f"{job}.json").write_text(json.dumps(sys.argv[1:]))
    script = STATE / f"{job}.sh"
    script.write_bytes(sys.stdin.buffer.read())
    for task in range(last + 1):
        symbols = {"%%": "%", "%a": str(task), "%j": str(job)}
        log = re.sub("%[%aj]", lambda m, s=symbols: s[m[0]], OPTIONS["--output"])
        cpus = OPTIONS.get("--cpus-per-task", "1")
        lease = STATE / f"{OPTIONS['--job-name']}.{job}_{task}.task"
        with Path(log).open("w") as output, lease.open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)  # for as long as the task lives
            process = subprocess.Popen(
                ["/bin/sh", script],
                env={"SLURM_ARRAY_TASK_ID": str(task), "SLURM_CPUS_ON_NODE": cpus},
                cwd="/",
                stdout=output,
                stderr=output,
                pass_fds=[held.fileno()],
                start_new_session=True,
            )
            held.write(str(process.pid))
    print(job)


def running():
    for lease in STATE.glob(f"{OPTIONS.get('--name', '*')}.*.task"):
        with lease.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                yield int(file.read())


def squeue():
    if (outage := STATE / "outage").exists():
        outage.unlink()
        sys.exit("slurm_load_jobs error: Socket timed out on send/recv operation")
    reasons = STATE / "reasons"  # one line for each call, while they last
    if reasons.exists() and (lines := reasons.read_text().splitlines()):
        reasons.write_text("\n".join(lines[1:]))
        print("PD", lines[0])
    for _ in running():
        print("R None")


def scancel():
    for pid in running():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGTERM)


def scontrol():
    print(f"MaxArraySize            = {LARGEST}\nMaxJobCount             = 10000")


globals()[NAME]()
