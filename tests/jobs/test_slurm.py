from pathlib import Path

import pytest

from kcat.core.errors import KcatError
from kcat.jobs import submitter
from kcat.jobs.slurm import Queue


@pytest.mark.parametrize(
    "options", ["-a 1-4", "--array=3", "-p x -oout", "--wait", "-M far", "--job-name me", "-p 'x"]
)
def test_options_that_would_hide_the_tasks_or_do_not_parse_are_refused(options):
    with pytest.raises(KcatError, match="--slurm"):
        Queue("name", options)


def test_a_backslash_cannot_be_in_the_path_of_the_logs(cluster, monkeypatch):
    monkeypatch.setenv("PATH", str(cluster.bin))
    with pytest.raises(KcatError, match="backslash"):
        Queue("name", "--wait-all-nodes=1").submit("", 1, Path("a\\b"))


@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        ("--partition=nowhere", {}, "invalid partition specified: nowhere"),
        ("", {"PATH": "empty"}, "not on the PATH"),
    ],
)
def test_a_refused_submission_leaves_nothing(program, cluster, options, env, cause):
    assert cause in program.run("--slurm", options, fails=True, **env)
    assert not cluster.leftovers and not program.diary


def test_a_pipe_cannot_be_an_input(program):
    program.source.unlink()
    program.source.symlink_to("/dev/stdin")
    assert "cannot read a pipe" in program.run("--slurm", "", fails=True)


def test_each_new_reason_for_waiting_is_told_once(cluster, monkeypatch, tmp_path):
    nodes = "ReqNodeNotAvail, UnavailableNodes:n[1-2]"
    reasons = "None", "PartitionTimeLimit", "None", "PartitionTimeLimit", nodes, nodes
    (cluster.bin / "reasons").write_text("\n".join(reasons))
    told = []
    monkeypatch.setenv("PATH", str(cluster.bin))
    monkeypatch.setattr(submitter, "_LONGEST_PAUSE", 0)
    monkeypatch.setattr(submitter, "_announce", told.append)
    monkeypatch.setattr(submitter, "_script", lambda plan: "")
    with pytest.raises(KcatError, match="tasks failed"):
        submitter.Submitter(tmp_path, Queue("name", ""), 1).run(abs, [1], "Work")
    assert [line.partition("its reason is ")[2] for line in told[1:]] == [reasons[1], nodes]
