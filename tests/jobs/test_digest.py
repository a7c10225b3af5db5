def test_results_are_not_reused_for_other_options_or_data(program):
    def messages(*options):
        return program.run("--slurm", "", "--jobs", 1, *options, fails=True)

    (program.home / "fail-1").touch()
    messages()
    assert "4 of 4 parts" in messages("--offset", 1)
    program.source.write_text("5 1 2 3")
    assert "4 of 4 parts" in messages()
