from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Feats, SkipBad, Source


@command(reads=["source"], writes={"feats": "features"}, parallel=True, front_end=groups.FRONT_END)
def extract_feats(
    source: Source,
    feats: Feats,
    features: Annotated[
        str,
        typer.Option(
            "--type",
            metavar="NAME",
            help="base, logmel, texture, or scene features joined by +, such as bands+delta-bands.",
        ),
    ] = "base",
    skip_bad: SkipBad = False,
    *,
    front_end: groups.Given,
) -> None:
    """Turn audio into a feature archive.

    Example: kcat extract-feats db/train.tsv train.h5 --type logmel
    """
    from kcat.data.extract import extract
    from kcat.data.source import FeatureSource
    from kcat.features import catalogue
    from kcat.io.source import read_source

    settings = catalogue.front_end(features, **front_end)
    corpus = read_source(source, purpose="audio")
    extract(FeatureSource.of_audio(corpus, settings, skip_bad=skip_bad), feats)
