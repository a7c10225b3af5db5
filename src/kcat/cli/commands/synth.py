from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kcat.cli.command import command
from kcat.cli.options import Seed
from kcat.core import limits
from kcat.core.errors import KcatError


class Kind(StrEnum):
    kitchen = "kitchen"
    scenes = "scenes"


def _of_scenes(
    metavar: str, help: str, default: str, least: float, most: float | None = None
) -> Any:
    return typer.Option(
        min=least,
        max=most,
        metavar=metavar,
        help=help,
        show_default=default,
        rich_help_panel="Scenes only",
    )


@command(writes={"folder": "synthetic"}, parallel=True)
def synth(
    kind: Annotated[Kind, typer.Argument(metavar="kitchen|scenes", help="What to make.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the corpus.")],
    classes: Annotated[int | None, _of_scenes("N", "Kinds of scene, up to 26.", "8", 1)] = None,
    recordings: Annotated[int | None, _of_scenes("N", "Recordings in all.", "48", 1)] = None,
    seconds: Annotated[
        float | None, _of_scenes("SECONDS", "Length of each.", "15", 0.1, 3600)
    ] = None,
    rate: Annotated[
        int | None, _of_scenes("HZ", "The sample rate.", "44100", 8_000, limits.SAMPLE_RATE)
    ] = None,
    seed: Seed = 0,
) -> None:
    """Make a synthetic corpus, to try kcat with no data.

    Scores on synthetic data show that the tools work, and say nothing about real sound.

    Example: kcat synth kitchen toy/
    """
    from kcat.corpora.kitchen import synthesise_kitchen
    from kcat.corpora.scenes import synthesise_scenes

    sizes = {"classes": classes, "recordings": recordings, "seconds": seconds, "rate": rate}
    given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
    if kind is Kind.scenes:
        synthesise_scenes(folder, **given, seed=seed)
    elif given:
        raise KcatError(f"--{next(iter(given))} is for scenes; the kitchen has one size")
    else:
        synthesise_kitchen(folder, seed=seed)
