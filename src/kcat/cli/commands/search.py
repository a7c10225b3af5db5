from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Channel, Inputs, Output, ResultFormat, SkipBad


@command(reads=["examples", "inputs"], writes={"output": "results"}, parallel=True)
def search(
    examples: Annotated[
        Path,
        typer.Argument(
            metavar="EXAMPLES",
            help="An audio file, a folder of takes, class folders, or labels that mark the sounds.",
        ),
    ],
    inputs: Inputs,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many to list for each class.")
    ] = 100,
    rate: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="HZ", help="Resample to this.", show_default="an archive's, else 44100"
        ),
    ] = None,
    channel: Channel = None,
    skip_bad: SkipBad = False,
    format: ResultFormat = None,
    output: Output = None,
) -> None:
    """Find the moments that sound most like a few examples, with no training.

    To search the same audio again and again, give its archive from extract-feats --type texture.

    Example: kcat search call.wav recordings/ -o found.tsv
    """
    from kcat.io.results import format_for, write_results
    from kcat.systems.texture.similarity.search import search as find

    format = format_for(output, format)
    found = find(
        examples, inputs, top, beside=output, skip_bad=skip_bad, rate=rate, channel=channel
    )
    write_results(output, found, timed=True, events=True, format=format)
