"""What the benchmarks share: their options, timing whole processes, and Markdown tables."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent

os.environ |= {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL", "NUMBA")}
os.environ |= {"KCAT_JOBS": "1", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
# An installed package has its bytecode, and a checkout must be allowed to write its own.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

_failures = []


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.megabytes:,.0f} MB"


def parse(description, rows, *, runs, default=None, **flags):
    """The command line. Also moves to the folder that caches the input of this scale."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(rows)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the input")
    parser.add_argument("--runs", type=int, default=runs, help=f"of each command ({runs})")
    parser.add_argument("--patience", type=float, default=30, help="seconds of runs for each (30)")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    for name, text in flags.items():
        parser.add_argument(f"--{name}", action="store_true", help=text)
    options = parser.parse_args()
    if strangers := set(options.rows) - set(rows):
        parser.error(f"no row {', '.join(sorted(strangers))}; there are {', '.join(rows)}")
    options.rows = options.rows or list(default or rows)
    folder = ROOT / "build" / "bench" / f"{options.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    return options


def run(command):
    """A shell command's standard output. Its messages are shown only if it fails."""
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    if done.returncode:
        raise ChildProcessError(f"{command}\n{done.stderr[-2000:]}")
    return done.stdout


def measure(command, *, cpu=False):
    """One run. The memory is the peak of its largest process."""
    # Through GNU time, since a direct child of this process would inherit its peak.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        run(f"command time -f '%U %S %M' -o {report.name} sh -c {shlex.quote(command)}")
        wall = time.perf_counter() - start
        user, system, kilobytes = map(float, report.read().split())
    return Cost(user + system if cpu else wall, kilobytes * 1024 / 1e6)


def alternate(commands, options, *, runs=None):
    """Each command's median time and greatest memory, from runs in turn.

    A command that has had `--patience` seconds in all gets no further run.
    """
    costs = [[] for _ in commands]
    for _ in range(runs or options.runs):
        for command, runs in zip(commands, costs, strict=True):
            if sum(cost.seconds for cost in runs) < options.patience:
                runs.append(measure(command, cpu=options.cpu))
    return [
        Cost(statistics.median(c.seconds for c in runs), max(c.megabytes for c in runs))
        for runs in costs
    ]


def heading(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def check(holds, finding):
    """The finding, as a cell. If it does not hold, it is marked, and `finish` fails."""
    if not holds:
        _failures.append(finding)
    return finding if holds else f"**FAILED**: {finding}"


@contextmanager
def attempt(name):
    """A command that fails costs its own row, and not those after it."""
    try:
        yield
    except ChildProcessError as error:
        print(error, file=sys.stderr)
        row(name, check(False, f"a command of {name} failed"))


def finish():
    if _failures:
        sys.exit(f"Checks failed: {'; '.join(_failures)}")


def table(description, functions, *titles):
    """A whole benchmark whose rows are functions of the options, chosen by their names."""
    rows = {function.__name__: function for function in functions}
    options = parse(description, rows, runs=3)
    heading(*titles)
    for name in options.rows:
        with attempt(name):
            rows[name](options)
    finish()
