from kcat import jobs

ALL = ["merge", "square 0", "square 1", "square 2", "square 3"]


def test_each_piece_is_done_once_and_only_the_submitter_writes_the_output(program, cluster):
    (cluster.bin / "outage").touch()
    messages = program.run(KCAT_SLURM="--comment 'a; $b' --mem=1G", FAKE_MAX_ARRAY_SIZE="3")
    assert program.output.read_text() == f"early\n{program.WHOLE}\n"
    assert program.diary == ALL
    assert messages.count("warning: 100% nothing") == 1
    assert "still waiting, though squeue failed" in messages
    first, second = cluster.submissions
    assert first[:3] == ["--comment", "a; $b", "--mem=1G"]
    assert "--array=0-2" in first and "--array=0-0" in second
    assert not cluster.leftovers


def test_jobs_inside_a_task_use_its_cpus(program, cluster):
    program.run("--slurm", "--cpus-per-task=2", "--jobs", 1)
    assert program.output.read_text() == f"early\n[0, 1, 4, 9] {jobs.cores() > 1} 0\n"
    assert program.diary == ALL
    assert all("--array=0-0" in words for words in cluster.submissions)
