"""The arguments and options of the commands that score hypotheses."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from kcat.cli.command import Group


class Modes(StrEnum):
    clips = "clips"
    tags = "tags"
    events = "events"


class Formats(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"


Reference: TypeAlias = Annotated[
    Path, typer.Argument(metavar="REF", help="The true labels: a table or class folders.")
]
Hypothesis: TypeAlias = Annotated[Path, typer.Argument(metavar="HYP", help="The system's output.")]
Hypotheses: TypeAlias = Annotated[
    list[Path], typer.Argument(metavar="HYP...", help="Each system's output.")
]
Format: TypeAlias = Annotated[
    Formats, typer.Option(metavar="|".join(Formats), help="How to write the tables.")
]

MATCHING: Group = {
    "collar": Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="How far off an event's borders may be, for EVENT_F1.",
            show_default="0.2",
        ),
    ],
    "onset_only": Annotated[
        bool | None, typer.Option("--onset-only", help="Match events by their onsets alone.")
    ],
}
SCORING: Group = {
    "mode": Annotated[
        Modes | None,
        typer.Option(
            metavar="|".join(Modes), help="What to score.", show_default="as the header says"
        ),
    ],
    **MATCHING,
}
