from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Output, Seed
from kcat.cli.scoring import SCORING, Hypothesis, Reference


@command(
    reads=["reference", "hypothesis", "dictionary", "scores"],
    writes={"output": "report"},
    scoring=SCORING,
)
def score(
    reference: Reference,
    hypothesis: Hypothesis,
    dictionary: DictFile = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.h5", help="What decode --scores saved: adds PSDS1 and PSDS2, or MAP."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    confusion: Annotated[
        bool, typer.Option("--confusion", help="Add the confusion matrix of clips.")
    ] = False,
    percent: Annotated[
        bool, typer.Option("--percent", help="Add that matrix in percent of each row.")
    ] = False,
    seed: Seed = 0,
    output: Output = None,
    *,
    scoring: groups.Given,
) -> None:
    """Score a hypothesis against the true labels.

    Clips get ERR, PREC and accuracy. Events get CA1, CAPTURE, FOVERLAP and the DCASE metrics.
    Clips with several labels get precision, recall and F1.

    Example: kcat score db/test.tsv hyp.tsv --dict db/dict.tsv --confusion
    """
    from kcat.core.errors import KcatError
    from kcat.io.atomic import write_text
    from kcat.report.evaluate import evaluate
    from kcat.report.results import ClipResult, EventResult
    from kcat.report.score import score_json, score_text

    [result] = evaluate(
        reference, [hypothesis], dictionary=dictionary, seed=seed, scores=scores, **scoring
    )
    matrix = "percent" if percent else "counts" if confusion else None
    if matrix and not isinstance(result, ClipResult):
        kind = "events" if isinstance(result, EventResult) else "clips with several labels"
        raise KcatError(f"{hypothesis}: {kind} have no confusion matrix")
    write_text(output, score_json(result) if as_json else score_text(result, confusion=matrix))
