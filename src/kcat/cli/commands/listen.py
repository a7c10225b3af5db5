from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Channel, ModelFile, Variants


@command(
    actions=groups.ACTIONS, rules=groups.RULES, decoding=groups.DECODING, encoding=groups.ENCODER
)
def listen(
    model: ModelFile,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[-]", help="- for standard input.", show_default="the microphone"),
    ] = None,
    rate: Annotated[
        int | None,
        typer.Option(min=1, metavar="HZ", help="Of raw 16-bit mono input, or of the microphone."),
    ] = None,
    microphone: Annotated[
        str | None, typer.Option(metavar="NAME", help="The microphone: its number or name.")
    ] = None,
    channel: Channel = None,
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
            help="tsv, csv, or jsonl, which also announces each start.",
            show_default="a live view on a terminal, else tsv",
        ),
    ] = None,
    *,
    actions: groups.Given,
    rules: groups.Given,
    decoding: groups.Given,
    encoding: groups.Given,
) -> None:
    """Recognise events live, from the microphone or from standard input.

    Example: arecord -f cd | kcat listen model.h5 - --format jsonl
    """
    from kcat.cli.inputs import decoding_of, model_from, rules_of
    from kcat.cli.live import Actions, listen_to
    from kcat.core.errors import KcatError, unknown
    from kcat.core.names import MICROPHONE, STANDARD_INPUT
    from kcat.decode.events import Decoder
    from kcat.io import live

    if source not in (None, "-"):
        raise KcatError(f"{source}: listen takes - or nothing; for a file, use decode --continuous")
    if source and microphone:
        raise KcatError("give - or --microphone, not both")
    if format not in (None, *(formats := ["tsv", "csv", "jsonl"])):
        raise unknown("format for listen", str(format), formats)
    loaded = model_from(model, channel, **encoding)
    decoder = Decoder(loaded, decoding_of(**decoding, variants=variants))
    channel = loaded.front_end.channel
    name = filename or (STANDARD_INPUT if source else MICROPHONE)
    listen_to(
        lambda: (
            live.standard_input(rate, channel)
            if source
            else live.microphone(microphone, rate, channel)
        ),
        decoder,
        rules_of(**rules),
        Actions(**actions),
        name,
        format,
    )
