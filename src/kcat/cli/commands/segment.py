from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Channel, Inputs, Output, ResultFormat, Seed, SkipBad


@command(reads=["inputs"], writes={"output": "segments"}, parallel=True)
def segment(
    inputs: Inputs,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="energy finds what rises above the background; kl and bic cut at every change.",
        ),
    ] = "energy",
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="N",
            help="The dB above the background, KL's distance or BIC's penalty. Lower finds more.",
            show_default="energy 4; kl 15; bic 1",
        ),
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="The length of a typical sound.", show_default="measured"
        ),
    ] = None,
    min_gap: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Bridge shorter pauses (energy).", show_default="by the scale"
        ),
    ] = None,
    min_duration: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Drop shorter sounds (energy).", show_default="0.04 at most"
        ),
    ] = None,
    cluster: Annotated[
        bool, typer.Option("--cluster", help="Label alike segments cluster01, cluster02...")
    ] = False,
    clusters: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=200,
            metavar="N",
            help="Make so many clusters; implies --cluster.",
            show_default="1 to 30, from the data",
        ),
    ] = None,
    channel: Channel = None,
    skip_bad: SkipBad = False,
    seed: Seed = 0,
    format: ResultFormat = None,
    output: Output = None,
) -> None:
    """Cut recordings into sounds with no model, and group those that are alike.

    Example: kcat segment recordings/ --cluster -o segments.tsv
    """
    from kcat.data.extract import archived
    from kcat.io.results import claim_tracks, format_for, write_corpus
    from kcat.segment.segmenter import Segmenter
    from kcat.workflows.segments import cluster_segments, find_segments, log_mel_features

    format = format_for(output, format)
    segmenter = Segmenter(method.lower(), threshold, scale, min_gap, min_duration)
    features = log_mel_features(inputs, channel=channel, skip_bad=skip_bad, purpose="audio")
    claim_tracks(output, features.corpus, format)
    if cluster or clusters:
        with archived(features, output) as stored:
            segments = find_segments(stored, segmenter)
            segments = cluster_segments(stored, segments, count=clusters, seed=seed)
    else:
        segments = find_segments(features, segmenter)
    write_corpus(output, segments, format=format)
