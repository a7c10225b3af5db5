"""The arguments and options that score, sigtest and compare share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeAlias

import typer


class Modes(StrEnum):
    clips = "clips"
    events = "events"


class Formats(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"


Reference: TypeAlias = Annotated[
    Path, typer.Argument(metavar="REF", help="The true labels: a table or class folders.")
]
Hypotheses: TypeAlias = Annotated[
    list[Path], typer.Argument(metavar="HYP...", help="Each system's output.")
]
Mode: TypeAlias = Annotated[
    Modes | None, typer.Option(help="What to score.", show_default="as the header says")
]
Collar: TypeAlias = Annotated[
    float, typer.Option(metavar="SECONDS", help="How far off an event's borders may be.")
]
OnsetOnly: TypeAlias = Annotated[
    bool, typer.Option("--onset-only", help="Match events by their onsets alone.")
]
Format: TypeAlias = Annotated[Formats, typer.Option(help="How to write the tables.")]
