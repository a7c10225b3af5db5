"""The options that choose a live input, which `listen` and `record` share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kcat.cli.command import Group
from kcat.core.errors import KcatError

if TYPE_CHECKING:
    from kcat.io.live import Live


def _option(kind: Any, metavar: str, text: str, default: str, least: int | None = None) -> Any:
    option = typer.Option(
        metavar=metavar, help=text, show_default=default, min=least, rich_help_panel="Input"
    )
    return Annotated[kind | None, option]


LIVE_INPUT: Group = {
    "microphone": _option(str, "NAME", "Its number, or part of its name.", "the system's"),
    "rate": _option(int, "HZ", "Of raw input, or of the microphone.", "the microphone's own", 1),
    "channel": _option(int, "N", "Use this channel alone; the first is 0.", "their mean", 0),
    "raw_channels": _option(int, "N", "Channels in raw input.", "1", 1),
    "raw_format": _option(
        str,
        "NAME",
        "Samples of raw input: u8, s8, s16le, s24le, s24-32le, s32le, f32le, f64le, the same with "
        "be, or ALSA's name, such as S24_LE.",
        "s16le",
    ),
}


def open_live(source: str | None, *, default_channel: int | None = None, **given: Any) -> "Live":
    """Standard input for `-`, else the microphone. `given` holds options of `LIVE_INPUT`."""
    from kcat.io import live

    microphone, rate = given.get("microphone"), given.get("rate")
    channel = given.get("channel", default_channel)
    channels, encoding = given.get("raw_channels"), given.get("raw_format")
    if source not in (None, "-"):
        raise KcatError(
            f"{source}: give - or nothing; pipe a file in, or to find its events, "
            "use decode --continuous"
        )
    if source and microphone:
        raise KcatError("give - or --microphone, not both")
    if source:
        return live.standard_input(rate, channel, channels=channels, encoding=encoding)
    if channels or encoding:
        raise KcatError("--raw-channels and --raw-format describe standard input; give - too")
    return live.microphone(microphone, rate, channel)
