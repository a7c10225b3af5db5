"""kcat on a real Slurm. `make slurm-test` runs this; its name keeps it out of `make test`."""

import filecmp
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RECIPE = Path(__file__).resolve().parents[2] / "recipes" / "kitchen" / "run.sh"
KCAT = sys.executable, "-m", "kcat"
TRAINING = "--system", "erg3-base", "--rounds", "100"
SUBMITTED = re.compile(r"(.*): (\d+) of (\d+) parts go to Slurm job (\d+)")


@pytest.fixture
def home(tmp_path):
    """A folder whose name means something to a shell, and to sbatch."""
    (folder := tmp_path / "it's 100%a $HOME").mkdir()
    return folder


@pytest.fixture(scope="module")
def scenes(kcat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    kcat("synth", "scenes", folder, "--classes", 8, "--recordings", 16, "--rate", 8000)
    return folder


def run(slurm, folder, *words):
    done = subprocess.run(words, cwd=folder, env=slurm.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def start(slurm, folder, *words):
    return subprocess.Popen(words, cwd=folder, env=slurm.env, stderr=subprocess.PIPE, text=True)


def job_of(process, what):
    return next(m[4] for m in map(SUBMITTED.match, process.stderr) if m and m[1] == what)


def test_a_cancelled_task_is_reported_and_a_rerun_does_only_its_rest(slurm, home, scenes):
    words = *KCAT, "train", scenes, "far.h5", *TRAINING, "--slurm", "--export=NONE", "--jobs", "2"
    with start(slurm, home, *words) as process:
        job = job_of(process, "Training")
        first = slurm.until(lambda: next(home.glob(".kcat-*/step3/1.npz"), None))
        slurm.call("scancel", f"{job}_1")
        report = process.stderr.read()
    print(report)
    assert process.returncode == 1 and not (home / "far.h5").exists()
    assert f"1 of 2 Slurm tasks failed or were cancelled: {job}_1" in report
    assert "1.log:" in report and "CANCELLED AT" in report
    kept = len(list(first.parent.glob("[0-9].npz")))
    assert 5 <= kept < 8

    [(what, parts, total, _)] = SUBMITTED.findall(run(slurm, home, *words))
    assert (what, int(parts), int(total)) == ("Training", 8 - kept, 8)
    run(slurm, home, *KCAT, "train", scenes, "local.h5", *TRAINING)
    assert filecmp.cmp(home / "far.h5", home / "local.h5", shallow=False)
    assert not list(home.glob(".*"))


def test_ctrl_c_cancels_the_array(slurm, home, scenes):
    with start(slurm, home, *KCAT, "extract-feats", scenes, "a.h5", "--slurm", "--hold") as process:
        job = job_of(process, "Extracting features")
        assert len(slurm.call("squeue", "-hr", f"--jobs={job}").splitlines()) == 3  # MaxArraySize
        assert "its reason is JobHeldUser" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode and not slurm.call("squeue", "-h", f"--jobs={job}")


def test_cross_validation_equals_the_local_one(slurm, home, scenes):
    words = *KCAT, "crossval", scenes, "--system", "knn-bands", "--folds", "2", "-o"
    messages = run(slurm, home, *words, "far.tsv", "--slurm", "")
    assert [m[0] for m in SUBMITTED.findall(messages)] == [
        "Extracting features",
        "Cross-validating",
    ]
    run(slurm, home, *words, "local.tsv")
    assert (home / "far.tsv").read_text() == (home / "local.tsv").read_text()


def test_the_recipe_equals_the_local_one(slurm, home):
    local, far = home / "local", home / "far"
    before = len(slurm.completed())
    for folder, options in (local, ()), (far, ("--slurm", "--partition test", "--jobs", "2")):
        folder.mkdir()
        messages = run(slurm, folder, RECIPE, "--out", "exp", *options)

    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".stamp")
        return sorted(path.relative_to(folder) for path in found)

    assert files(far) == files(local)
    assert filecmp.cmpfiles(far, local, files(local), shallow=False)[1:] == ([], [])
    tasks, arrays = slurm.completed()[before:], SUBMITTED.findall(messages)
    assert {task["NodeList"] for task in tasks} == {"node1", "node2"}
    assert {"Extracting features", "k-means", "Training", "Decoding"} <= {a[0] for a in arrays}
    print(f"{len(files(local))} files are equal, after {len(arrays)} arrays")
