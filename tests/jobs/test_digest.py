import pytest


@pytest.mark.parametrize("change", ["option", "data"])
def test_results_are_not_reused_for_other_options_or_data(program, change):
    (program.home / "fail-1").touch()
    program.run("--slurm", "", "--jobs", 1, fails=True)
    if change == "data":
        program.source.write_text("5 1 2 3")
    offset = int(change == "option")
    assert "4 of 4 parts" in program.run("--slurm", "", "-j", 1, "--offset", offset, fails=True)
