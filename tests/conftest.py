import os
import signal
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command that a test starts compiles kcat

import pytest  # noqa: E402
from typer.testing import CliRunner  # noqa: E402

pytest.register_assert_rewrite("toy")

import toy  # noqa: E402

from kcat.cli import app  # noqa: E402

# A shell ignores Ctrl-C in background jobs, which the programs that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The evaluation data beside the checkout. Tests that need it skip where it is absent."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("no ../shared/data")
    return path


@pytest.fixture(scope="session")
def kcat():
    """Runs a command in this process, and expects success unless `fails` is set."""

    def run(*args, fails=False, **options):
        result = CliRunner(env={"KCAT_JOBS": "1"}).invoke(
            app, [str(arg) for arg in args], catch_exceptions=False, **options
        )
        assert (result.exit_code != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def toy_clips(tmp_path_factory):
    """Class folders of synthetic clips. Like the other toy fixtures, it is shared: only read it."""
    return toy.write_clips(tmp_path_factory.mktemp("clips"), range(5))


@pytest.fixture(scope="session")
def toy_tests(tmp_path_factory):
    """Class folders of clips that no toy model has heard."""
    return toy.write_clips(tmp_path_factory.mktemp("tests"), [100, 101])


@pytest.fixture(scope="session")
def toy_stream(tmp_path_factory):
    """A WAV file and its events, the last of which sounds until the end."""
    events = [(0.5, 1.2, "beep"), (1.8, 2.6, "hiss"), (2.6, 3.3, "hum"), (4.0, 5.0, "beep")]
    path = tmp_path_factory.mktemp("stream") / "stream.wav"
    return toy.write(path, toy.recording(events, 5, seed=7)), events


@pytest.fixture(scope="session")
def toy_model(kcat, toy_clips, tmp_path_factory):
    """Gives the file of a system, trained on `toy_clips` when first asked for."""
    folder = tmp_path_factory.mktemp("models")

    def model(system="erg2-base"):
        if not (path := folder / f"{system}.h5").exists():
            options = ("--rate", toy.RATE, "--window", 0.1) if "knn" in system else toy.SMALL
            kcat("train", toy_clips, path, "--system", system, *options)
        return path

    return model


@pytest.fixture(scope="session")
def toy_archive(kcat, toy_clips, tmp_path_factory):
    """The BASE features of `toy_clips`."""
    path = tmp_path_factory.mktemp("archive") / "base.h5"
    kcat("extract-feats", toy_clips, path, "--rate", toy.RATE)
    return path
