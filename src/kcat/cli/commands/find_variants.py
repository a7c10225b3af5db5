from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Channel, Seed, SkipBad, Source


@command(reads=["source"], writes=["folder"], parallel=True)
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

    from kcat.recognize.extract import archived
    from kcat.recognize.segments import log_mel_feed
    from kcat.report.table import Table, render
    from kcat.train.variants import require_classes, split_classes, write_variants

    feed = log_mel_feed([source], channel=channel, skip_bad=skip_bad)
    require_classes(feed.corpus)
    with archived(feed, folder) as stored:
        corpus, words = split_classes(stored, variants=clusters, least=min_examples, seed=seed)
    write_variants(folder, corpus, words, source=source)
    sizes = Counter(span.label for span in corpus.spans)
    rows = [(name, words.label_of(name), str(sizes[name])) for name in words.variants]
    print(render([Table(("variant", "label", "examples"), rows)]), end="")
