import os
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = "1"

import pytest  # noqa: E402
from typer.testing import CliRunner  # noqa: E402

from kcat.cli import app  # noqa: E402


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
