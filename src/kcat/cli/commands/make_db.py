from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Seed, SkipBad, Source


@command(reads=["source", "dictionary"], writes={"db": "database"})
def make_db(
    source: Source,
    db: Annotated[Path, typer.Argument(metavar="DB", help="The folder for the tables.")],
    dictionary: Annotated[
        Path | None,
        typer.Option(
            "--dict",
            metavar="DICT",
            help="A table that maps variants to classes.",
            show_default="SOURCE/dict.tsv, if there is one",
        ),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Rename each variant to its class in the dictionary.")
    ] = False,
    folds: Annotated[
        int | None,
        typer.Option(
            min=2,
            metavar="N",
            help="Make so many folds that keep each group whole.",
            show_default="the source's own",
        ),
    ] = None,
    min_durations: Annotated[
        bool,
        typer.Option(
            "--min-durations", help="Make each variant's shortest training example its minimum."
        ),
    ] = False,
    skip_bad: SkipBad = False,
    seed: Seed = 0,
) -> None:
    """Check labelled audio and split it for training and testing.

    Writes train.tsv and test.tsv (70/30, by class, with groups kept whole) and dict.tsv.

    Example: kcat make-db sounds/ db --folds 5
    """
    from kcat.corpora.database import make_database
    from kcat.io.atomic import write_text
    from kcat.report.classes import class_tables
    from kcat.report.table import render

    made = make_database(
        source,
        db,
        dictionary=dictionary,
        merge=merge,
        folds=folds,
        min_durations=min_durations,
        skip_bad=skip_bad,
        seed=seed,
    )
    write_text(None, render(class_tables(made.corpus, made.durations, tested=made.tested)))
