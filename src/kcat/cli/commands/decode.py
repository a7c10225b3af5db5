from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import (
    Channel,
    Continuous,
    Inputs,
    ModelFile,
    Output,
    PickedLabels,
    ResultFormat,
    SkipBad,
    Variants,
)


@command(
    reads=["model", "inputs", "labels", "grammar"],
    writes={"output": "results", "scores": "scores"},
    parallel=True,
    decoding=groups.DECODING,
    encoding=groups.ENCODER,
)
def decode(
    model: ModelFile,
    inputs: Inputs,
    continuous: Continuous = False,
    best: Annotated[
        int, typer.Option("--n-best", min=1, metavar="N", help="Rank so many labels for a clip.")
    ] = 1,
    reject: Annotated[
        bool, typer.Option("--reject", help="Answer 'others' for a clip when unsure.")
    ] = False,
    variants: Variants = False,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.h5", help="Also save every class's score in each step and clip."
        ),
    ] = None,
    labels: PickedLabels = None,
    channel: Channel = None,
    skip_bad: SkipBad = False,
    format: ResultFormat = None,
    output: Output = None,
    *,
    decoding: groups.Given,
    encoding: groups.Given,
) -> None:
    """Label each clip or span, or find the events in each recording.

    A model that was trained on clips with several labels writes a row for each label of a clip.

    Example: kcat decode model.h5 breakfast.wav --continuous
    """
    from kcat.cli.inputs import decoding_of, model_from
    from kcat.core.errors import KcatError
    from kcat.data.source import FeatureSource
    from kcat.decode.clips import Classifier
    from kcat.decode.events import Decoder
    from kcat.io.results import claim_tracks, format_for, write_results

    if decoding and not continuous:
        raise KcatError(f"--{next(iter(decoding)).replace('_', '-')} needs --continuous")
    if continuous and (reject or best > 1):
        raise KcatError("--reject and --n-best are for clips, not for --continuous")
    format = format_for(output, format)
    loaded = model_from(model, channel, **encoding)
    source = FeatureSource.open(
        inputs, loaded.front_end, labels=labels, skip_bad=skip_bad, purpose="audio"
    )
    claim_tracks(output, source.corpus, format)
    if continuous:
        events = Decoder(loaded, decoding_of(**decoding, variants=variants)).decode(source, scores)
        write_results(output, events, timed=True, events=True, format=format)
    else:
        classifier = Classifier(loaded, best, reject, variants)
        spans, timed, extra = (
            classifier.decode(source, scores),
            source.corpus.timed,
            classifier.columns,
        )
        write_results(output, spans, timed=timed, events=False, format=format, extra=extra)
