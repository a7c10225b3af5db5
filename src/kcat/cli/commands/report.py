from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Note, Seed
from kcat.cli.scoring import SCORING, Hypotheses, Reference

_EVENTS, _SUSPECTS = "Recordings as well as clips", "Training clips that may be mislabelled"


@command(
    reads=["reference", "hypotheses", "dictionary", "event_ref", "event_hyp", "suspects", "train"],
    writes={"output": "page"},
    scoring=SCORING,
)
def report(
    reference: Reference,
    hypotheses: Hypotheses,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PAGE.html", help="The page to write.")
    ],
    dictionary: DictFile = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The heading.", show_default="after REF")
    ] = None,
    note: Note = "",
    event_ref: Annotated[
        Path | None,
        typer.Option(metavar="REF", help="Their true events.", rich_help_panel=_EVENTS),
    ] = None,
    event_hyp: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="HYP", help="A system's events. Repeat for more.", rich_help_panel=_EVENTS
        ),
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="LABELS", help="The training source.", rich_help_panel=_SUSPECTS),
    ] = None,
    suspects: Annotated[
        Path | None,
        typer.Option(
            metavar="HYP",
            help="What train --held-out or crossval took each clip for.",
            rich_help_panel=_SUSPECTS,
        ),
    ] = None,
    seed: Seed = 0,
    *,
    scoring: groups.Given,
) -> None:
    """Write one web page on which to see and hear an experiment.

    It holds its own audio, works offline, and stays under 25 MB.

    Example: kcat report db/test.tsv exp/*/hyp.tsv --dict db/dict.tsv -o report.html
    """
    from kcat.core.errors import KcatError
    from kcat.io.atomic import write_text
    from kcat.report.page.document import page
    from kcat.report.page.experiment import Experiment
    from kcat.report.page.suspects import read_suspects

    if bool(event_ref) != bool(event_hyp):
        raise KcatError("--event-ref and --event-hyp go together")
    if bool(suspects) != bool(train):
        raise KcatError("--suspects and --train go together")

    experiments = [Experiment.read(reference, hypotheses, dictionary, seed=seed, **scoring)]
    if event_ref and event_hyp:
        scoring = scoring | {"mode": "events"}
        experiments += [Experiment.read(event_ref, event_hyp, dictionary, seed=seed, **scoring)]
    doubted = read_suspects(train, suspects, dictionary) if suspects and train else None
    title = title or f"Results on {reference.resolve().name}"
    write_text(output, page(title, note, experiments, doubted))
