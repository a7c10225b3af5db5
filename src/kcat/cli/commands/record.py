from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.live_input import LIVE_INPUT, open_live


@command(live_input=LIVE_INPUT)
def record(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The class's folder, such as sounds/kettle.")
    ],
    source: Annotated[
        str | None,
        typer.Argument(metavar="-", help="Read standard input.", show_default="the microphone"),
    ] = None,
    takes: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Stop after so many.", show_default="until q; by the timer, 1"
        ),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            "--seconds",
            min=0.1,
            metavar="SECONDS",
            help="The length of each take. A timer then takes the place of the keys.",
        ),
    ] = None,
    pause: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="SECONDS",
            help="The timer's wait before each take.",
            show_default="2; 0 for standard input",
        ),
    ] = None,
    *,
    live_input: groups.Given,
) -> None:
    """Record takes of a sound into its class folder, from the microphone or from standard input.

    Enter starts and stops a take, u undoes it, and q quits. No file is ever overwritten.

    Example: kcat record sounds/kettle
    """
    import sys

    from kcat.cli.recording import advice, modes
    from kcat.core import limits
    from kcat.core.errors import KcatError
    from kcat.io.atomic import write_text
    from kcat.io.recorder import Recorder
    from kcat.io.takes import require_writable

    keys = source is None and seconds is None
    for name, value in ("--seconds", seconds), ("--pause", pause):
        if value is not None and not value <= limits.SECONDS:
            raise KcatError(f"{name} is {value:g}; the limit is {limits.SECONDS:,}")
    if str(folder) == "-":
        raise KcatError("name the class's folder first, as in: kcat record sounds/kettle -")
    if seconds is None and source and (takes or 1) > 1:
        raise KcatError("to cut standard input into takes, give --seconds")
    if keys and pause is not None:
        raise KcatError("--pause is for the timer; give --seconds too")
    if keys and not sys.stdin.isatty():
        raise KcatError("there is no terminal for the keys; give --seconds, or - for piped audio")
    require_writable(folder)
    advice.before(folder, keys=keys)
    audio = open_live(source, **live_input)
    recorder = Recorder(folder, audio.rate, background=advice.is_others(folder))
    try:
        if keys:
            modes.by_keys(audio, recorder, takes)
        else:
            wait = (0 if source else 2) if pause is None else pause
            modes.by_timer(audio, recorder, takes or 1, seconds, wait)
    finally:
        if not sys.stdout.isatty():
            write_text(None, "".join(f"{take.path}\n" for take in recorder.takes))
    advice.after(folder, len(recorder.takes))
