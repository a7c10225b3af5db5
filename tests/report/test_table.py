from kcat.report.table import Table, render

TABLE = Table(["", "_x_"], [["[red]", "50%_x"], ["a|b\x1b\n", "水"]])


def test_text_aligns_and_spells_out_control_characters():
    assert render([TABLE]).splitlines() == [
        r"             _x_",
        r"[red]      50%_x",
        r"a|b\x1b\n     水",
    ]


def test_markdown_keeps_cells_apart_and_unstyled():
    assert render([TABLE], "markdown").splitlines() == [
        r"|              |  \_x\_ |",
        r"| ------------ | -----: |",
        r"| \[red\]      | 50%\_x |",
        r"| a\|b\\x1b\\n |     水 |",
    ]


def test_latex_escapes_commands_and_a_leading_bracket():
    words = render([TABLE], "latex").split()
    assert {"{[}red{]}", r"50\%\_x", r"a\textbar{}b\textbackslash{}x1b\textbackslash{}n"} < {*words}
