import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent


class FakeCluster:
    """Runs Python programs in `home`, with the fake Slurm as their whole PATH."""

    def __init__(self, folder):
        self.bin, self.home = folder / "bin", folder / "it's 100%a $(touch x) `é`"
        self.bin.mkdir()
        self.home.mkdir()
        for name in "sbatch", "squeue", "scancel", "scontrol":
            source = (HERE / "fake_slurm.py").read_text()
            (self.bin / name).write_text(f"#!{sys.executable} -IS\n{source}")
            (self.bin / name).chmod(0o755)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("KCAT_")}
        self.env["PATH"] = str(self.bin)
        self.started = []

    def start(self, *args, **env):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        words = [sys.executable, *map(str, args)]
        process = subprocess.Popen(words, cwd=self.home, env=self.env | env, text=True, **pipes)
        self.started.append(process)
        return process

    def run(self, *args, fails=False, **env):
        """Returns standard output and standard error."""
        process = self.start(*args, **env)
        out, err = process.communicate(timeout=120)
        assert (process.returncode != 0) == fails, err
        assert "Traceback" not in err
        return out, err

    def call(self, name):
        return subprocess.check_output([self.bin / name], text=True).strip()

    @property
    def submissions(self):
        return [json.loads(path.read_text()) for path in sorted(self.bin.glob("*.json"))]

    @property
    def leftovers(self):
        return [path for path in self.home.rglob(".*") if not path.name.endswith(".receipt")]

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


class Program:
    """`program.py` on the numbers 0 to 3."""

    WHOLE = "[0, 1, 4, 9] False 0"

    def __init__(self, cluster):
        self._cluster, self.home = cluster, cluster.home
        self._words = HERE / "program.py", "in 'put", "o/%j;out"
        self.source, self.output = (self.home / name for name in self._words[1:])
        self.source.write_text("0 1 2 3")
        (self.home / "diary").touch()

    def run(self, *args, **options):
        return self._cluster.run(*self._words, *args, **options)[1]

    def start(self, *args):
        return self._cluster.start(*self._words, *args)

    @property
    def diary(self):
        return sorted((self.home / "diary").read_text().splitlines())


@pytest.fixture
def cluster(tmp_path):
    fake = FakeCluster(tmp_path)
    yield fake
    for process in fake.started:
        with process:
            process.kill()
    fake.call("scancel")


@pytest.fixture
def program(cluster):
    return Program(cluster)
