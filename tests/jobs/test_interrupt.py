import signal

import pytest

SLURM = "--slurm", "", "--jobs", 1


@pytest.fixture
def held(program, cluster):
    """A submitter whose one task is in the middle of its third part."""
    (program.home / "hold-2").touch()
    process = program.start(*SLURM)
    cluster.until(lambda: "square 2" in program.diary)
    return process


def test_ctrl_c_cancels_the_array_and_keeps_finished_parts(held, cluster):
    held.send_signal(signal.SIGINT)
    assert "Traceback" not in held.communicate(timeout=60)[1] and held.returncode
    cluster.until(lambda: not cluster.call("squeue"))
    assert sorted(path.stem for path in cluster.home.rglob("[0-9].npz")) == ["0", "1"]


def test_a_second_run_never_races_the_first_or_its_orphaned_tasks(held, program, cluster):
    assert "running already" in program.run(*SLURM, fails=True)
    held.kill()
    held.wait()
    again = program.start(*SLURM)
    assert "waiting for any tasks" in again.stderr.readline()
    (program.home / "hold-2").unlink()
    assert again.wait(timeout=60) == 0
    assert program.diary == ["merge", "square 0", "square 1", "square 2", "square 3"]


def test_a_task_refuses_input_that_changed_after_submission(held, program):
    program.source.write_text("4 5 6 7")
    (program.home / "hold-2").unlink()
    assert "changed after submission" in held.communicate(timeout=60)[1] and held.returncode
