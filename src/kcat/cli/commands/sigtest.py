from enum import StrEnum
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import DictFile, Output, Seed
from kcat.cli.scoring import Collar, Format, Formats, Hypotheses, Mode, OnsetOnly, Reference


class Correction(StrEnum):
    none = "none"
    holm = "holm"
    bonferroni = "bonferroni"


@command(reads=["reference", "hypotheses", "dictionary"], writes=["output"])
def sigtest(
    reference: Reference,
    hypotheses: Hypotheses,
    dictionary: DictFile = None,
    alpha: Annotated[float, typer.Option(help="The significance level.")] = 0.05,
    correction: Annotated[
        Correction, typer.Option(help="Correct the p-values for the number of pairs.")
    ] = Correction.none,
    format: Format = Formats.text,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to test of events.", show_default="FOVERLAP"),
    ] = None,
    resamples: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="Swaps to draw, where there are too many to try."),
    ] = 9_999,
    mode: Mode = None,
    collar: Collar = 0.2,
    onset_only: OnsetOnly = False,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Test whether each pair of systems really differs.

    Clips get the exact McNemar test, and a permutation test by group if they have groups.
    Events get a permutation test over recordings.

    Example: kcat sigtest db/test.tsv gmm-base.tsv erg3-ica7.tsv --format latex
    """
    from kcat.io.atomic import write_text
    from kcat.report.comparison import significance_tables
    from kcat.report.evaluate import evaluate
    from kcat.report.pairwise import pairwise_tests
    from kcat.report.table import render

    results = evaluate(
        reference,
        hypotheses,
        dictionary=dictionary,
        mode=mode,
        collar=collar,
        onset_only=onset_only,
        seed=seed,
    )
    tests = pairwise_tests(
        results, metric=metric, correction=correction, alpha=alpha, seed=seed, resamples=resamples
    )
    tables = [table for test in tests for table in significance_tables(test)]
    write_text(output, render(tables, format))
