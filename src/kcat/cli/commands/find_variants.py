from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Channel, Seed, SkipBad, Source


@command(reads=["source"], writes={"folder": "variants"}, parallel=True)
def find_variants(
    source: Source,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the tables.")],
    clusters: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=100,
            metavar="N",
            help="Variants of each class, where it has the examples.",
            show_default="1 to 4, from the data",
        ),
    ] = None,
    min_examples: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="The fewest that make a variant.")
    ] = 5,
    channel: Channel = None,
    skip_bad: SkipBad = False,
    seed: Seed = 0,
) -> None:
    """Split each class into variants that sound alike.

    Writes dict.tsv and the relabelled train.tsv. SOURCE may be an archive of log-mel frames.

    Example: kcat find-variants db/train.tsv variants/
    """
    from collections import Counter

    from kcat.data.extract import archived
    from kcat.io.atomic import write_text
    from kcat.report.table import Table, render
    from kcat.workflows.segments import log_mel_features
    from kcat.workflows.variants import (
        require_classes,
        require_folder,
        split_classes,
        write_variants,
    )

    require_folder(folder, source)
    features = log_mel_features([source], channel=channel, skip_bad=skip_bad)
    require_classes(features.corpus)
    with archived(features, folder) as stored:
        corpus, classes = split_classes(stored, variants=clusters, least=min_examples, seed=seed)
    write_variants(folder, corpus, classes)
    sizes = Counter(span.label for span in corpus.spans)
    rows = [(name, classes.label_of(name), str(sizes[name])) for name in classes.variants]
    write_text(None, render([Table(("variant", "label", "examples"), rows)]))
