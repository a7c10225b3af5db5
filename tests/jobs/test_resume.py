SLURM = "--slurm", "", "--jobs", 2


def test_failures_are_reported_and_a_rerun_does_only_what_is_missing(program, cluster):
    faults = program.home / "fail-2", program.home / "die-3"
    for fault in faults:
        fault.touch()
    report = program.run(*SLURM, fails=True)
    assert "Squaring: 2 of 2 Slurm tasks failed or were cancelled: 1_0, 1_1" in report
    assert "0.log:" in report and "error: no square of 2 today" in report
    assert not program.output.exists()

    for fault in faults:
        fault.unlink()
    assert "2 of 4 parts" in program.run("--slurm", "--mem=2G", "--jobs", 1)
    assert program.diary == ["merge", *(f"square {n}" for n in (0, 1, 2, 2, 3, 3))]
    assert program.output.read_text() == f"early\n{program.WHOLE}\n"
    assert not cluster.leftovers


def test_a_run_that_loses_its_reader_does_not_claim_success(program):
    process = program.start("--jobs", 1)
    process.stderr.close()
    assert process.wait() == 141
