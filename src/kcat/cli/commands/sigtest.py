from enum import StrEnum
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Output, Seed
from kcat.cli.scoring import SCORING, Format, Formats, Hypotheses, Reference


class Correction(StrEnum):
    none = "none"
    holm = "holm"
    bonferroni = "bonferroni"


@command(
    reads=["reference", "hypotheses", "dictionary"], writes={"output": "report"}, scoring=SCORING
)
def sigtest(
    reference: Reference,
    hypotheses: Hypotheses,
    dictionary: DictFile = None,
    alpha: Annotated[float, typer.Option(metavar="P", help="The significance level.")] = 0.05,
    correction: Annotated[
        Correction,
        typer.Option(
            metavar="|".join(Correction), help="Correct the p-values for the number of pairs."
        ),
    ] = Correction.none,
    format: Format = Formats.text,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="METRIC",
            help="What to test of events or tags.",
            show_default="FOVERLAP or MICRO_F1",
        ),
    ] = None,
    resamples: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="Swaps to draw, where there are too many to try."),
    ] = 9_999,
    seed: Seed = 0,
    output: Output = None,
    *,
    scoring: groups.Given,
) -> None:
    """Test whether each pair of systems really differs.

    Clips get the exact McNemar test, and a permutation test by group if they have groups.
    Events get a permutation test over recordings, and clips with several labels one over clips.
    The last line says whether the best system beats the second.

    Example: kcat sigtest db/test.tsv gmm-base.tsv erg3-ica7.tsv --format latex
    """
    from kcat.io.atomic import write_text
    from kcat.report.comparison import significance_tables
    from kcat.report.evaluate import evaluate
    from kcat.report.pairwise import pairwise_tests, verdict
    from kcat.report.table import remark, render

    results = evaluate(reference, hypotheses, dictionary=dictionary, seed=seed, **scoring)
    tests = pairwise_tests(
        results, metric=metric, correction=correction, alpha=alpha, seed=seed, resamples=resamples
    )
    tables = [table for test in tests for table in significance_tables(test)]
    write_text(output, render(tables, format) + "\n" + remark(verdict(tests), format))
