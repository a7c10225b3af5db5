from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import DictFile, Output, Seed
from kcat.cli.scoring import Collar, Mode, OnsetOnly, Reference


@command(reads=["reference", "hypothesis", "dictionary"], writes=["output"])
def score(
    reference: Reference,
    hypothesis: Annotated[Path, typer.Argument(metavar="HYP", help="The system's output.")],
    dictionary: DictFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    confusion: Annotated[
        bool, typer.Option("--confusion", help="Add the confusion matrix of clips.")
    ] = False,
    percent: Annotated[
        bool, typer.Option("--percent", help="Add that matrix in percent of each row.")
    ] = False,
    mode: Mode = None,
    collar: Collar = 0.2,
    onset_only: OnsetOnly = False,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Score a hypothesis against the true labels.

    Clips get ERR, PREC and accuracy. Events get CA1, CAPTURE, FOVERLAP and the DCASE metrics.

    Example: kcat score db/test.tsv hyp.tsv --dict db/dict.tsv --confusion
    """
    from kcat.core.errors import KcatError
    from kcat.io.atomic import write_text
    from kcat.report.evaluate import evaluate
    from kcat.report.results import EventResult
    from kcat.report.score import score_json, score_text

    [result] = evaluate(
        reference,
        [hypothesis],
        dictionary=dictionary,
        mode=mode,
        collar=collar,
        onset_only=onset_only,
        seed=seed,
    )
    matrix = "percent" if percent else "counts" if confusion else None
    if matrix and isinstance(result, EventResult):
        raise KcatError(f"{hypothesis}: events have no confusion matrix")
    write_text(output, score_json(result) if as_json else score_text(result, confusion=matrix))
