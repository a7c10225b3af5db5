from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.live_input import LIVE_INPUT, open_live
from kcat.cli.options import ModelFile, Variants


@command(
    live_input=LIVE_INPUT,
    actions=groups.ACTIONS,
    rules=groups.RULES,
    decoding=groups.DECODING,
    encoding=groups.ENCODER,
)
def listen(
    model: ModelFile,
    source: Annotated[
        str | None,
        typer.Argument(metavar="-", help="Read standard input.", show_default="the microphone"),
    ] = None,
    variants: Variants = False,
    filename: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="What rows call the recording.", show_default="- or microphone"
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="tsv, csv, or jsonl, which also has each start, and the clock time.",
            show_default="a live view on a terminal, else tsv",
        ),
    ] = None,
    *,
    live_input: groups.Given,
    actions: groups.Given,
    rules: groups.Given,
    decoding: groups.Given,
    encoding: groups.Given,
) -> None:
    """Recognise events live, from the microphone or from standard input.

    Example: kcat listen model.h5 --mqtt mqtt://broker.local --min-duration tap=120
    """
    from kcat.cli.inputs import decoding_of, model_from, rules_of
    from kcat.cli.live import Actions, listen_to
    from kcat.core.errors import unknown
    from kcat.core.names import MICROPHONE, STANDARD_INPUT
    from kcat.decode.events import Decoder

    if format not in (None, *(formats := ["tsv", "csv", "jsonl"])):
        raise unknown("format for listen", str(format), formats)
    loaded = model_from(model, live_input.get("channel"), **encoding)
    listen_to(
        lambda: open_live(source, default_channel=loaded.front_end.channel, **live_input),
        Decoder(loaded, decoding_of(**decoding, variants=variants)),
        rules_of(**rules),
        Actions(**actions),
        filename or (STANDARD_INPUT if source else MICROPHONE),
        format,
    )
