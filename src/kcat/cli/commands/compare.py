from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Output, Seed
from kcat.cli.scoring import SCORING, Format, Formats, Hypotheses, Reference


@command(
    reads=["reference", "hypotheses", "dictionary"], writes={"output": "report"}, scoring=SCORING
)
def compare(
    reference: Reference,
    hypotheses: Hypotheses,
    dictionary: DictFile = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC",
            help="A two-way table of this metric, for systems named ROW-COLUMN. Repeat for more.",
        ),
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Swap the grid's rows and columns.")
    ] = False,
    format: Format = Formats.text,
    seed: Seed = 0,
    output: Output = None,
    *,
    scoring: groups.Given,
) -> None:
    """Show several systems' results in one table.

    A system is named after its file, or after the part of its path that sets it apart.

    Example: kcat compare db/test.tsv exp/*/hyp.tsv --grid ERR --format markdown
    """
    from kcat.io.atomic import write_text
    from kcat.report.comparison import grid_table, results_table
    from kcat.report.evaluate import evaluate
    from kcat.report.table import render

    results = evaluate(reference, hypotheses, dictionary=dictionary, seed=seed, **scoring)
    grids = [grid_table(results, metric, transpose=transpose) for metric in grid or []]
    write_text(output, render(grids or [results_table(results)], format))
