from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, HeldOut, Seed, SkipBad, SystemName


def _no_source(model: Path) -> Path:
    if model.suffix.lower() in (".tsv", ".csv", ".jsonl"):
        raise typer.BadParameter(f"{model} is named like a table; the model's file comes last")
    if model.is_dir():
        raise typer.BadParameter(f"{model} is a folder; the model's file comes last")
    return model


@command(
    reads=["source", "dictionary"],
    writes={"model": "model", "held_out": "results"},
    parallel=True,
    settings=groups.TRAINING,
    front_end=groups.FRONT_END,
)
def train(
    source: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="Class folders, label tables, or audio with labels. The table of a review "
            "overrules the others.",
        ),
    ],
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", callback=_no_source, is_eager=True, help="The model file."),
    ],
    system: SystemName = "texture",
    dictionary: DictFile = None,
    held_out: HeldOut = None,
    seed: Seed = 0,
    skip_bad: SkipBad = False,
    *,
    settings: groups.Given,
    front_end: groups.Given,
) -> None:
    """Learn a model from labelled audio.

    Example: kcat train sounds/ corrections.tsv model.h5
    """
    from kcat.io.atomic import write_text
    from kcat.report.training import summary_of
    from kcat.systems.registry import save_model
    from kcat.workflows.training import Training

    training = Training.of(
        system, dictionary, seed=seed, skip_bad=skip_bad, **settings, **front_end
    )
    examples, trained = training.run(source, beside=model, held_out=held_out)
    save_model(model, trained.model)
    write_text(None, summary_of(examples, trained))
