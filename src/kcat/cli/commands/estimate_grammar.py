from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import DictFile, Labels


@command(reads=["labels", "dictionary"], writes={"grammar": "grammar"})
def estimate_grammar(
    labels: Labels,
    grammar: Annotated[Path, typer.Argument(metavar="GRAMMAR", help="The table to write.")],
    dictionary: DictFile = None,
    smoothing: Annotated[
        float,
        typer.Option(
            min=0, max=1e6, metavar="N", help="Added to each count; 0 forbids unseen pairs."
        ),
    ] = 0.1,
) -> None:
    """Count which class follows which in timed labels.

    Example: kcat estimate-grammar songs/events.tsv grammar.tsv
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.core.corpus import merge_overlaps
    from kcat.core.grammar import Grammar
    from kcat.io.grammar import write_grammar
    from kcat.io.source import read_source

    corpus = read_source(labels)
    if classes := dictionary_from(dictionary):
        corpus = classes.merge(corpus)
    write_grammar(grammar, Grammar.estimate(merge_overlaps(corpus), smoothing=smoothing))
