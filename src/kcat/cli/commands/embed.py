from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Channel, Inputs, ModelFile, Output, PickedLabels, SkipBad


@command(
    reads=["model", "inputs", "labels"],
    writes={"output": "embeddings"},
    parallel=True,
    encoding=groups.ENCODER,
)
def embed(
    model: ModelFile,
    inputs: Inputs,
    window: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Cut each recording into windows of this length."),
    ] = None,
    labels: PickedLabels = None,
    channel: Channel = None,
    skip_bad: SkipBad = False,
    output: Output = None,
    *,
    encoding: groups.Given,
) -> None:
    """Give a vector for each clip, span or window, to cluster or plot on your own.

    The output's name sets its format: .h5, .npz, .npy, .tsv, .csv or .jsonl.

    Example: kcat embed model.h5 sounds/ -o vectors.npz
    """
    from kcat.cli.inputs import model_from
    from kcat.data.source import FeatureSource
    from kcat.decode.embedding import embed_source
    from kcat.io.vectors import require_format, write_vectors

    require_format(output)
    loaded = model_from(model, channel, **encoding)
    source = FeatureSource.open(
        inputs, loaded.front_end, labels=labels, skip_bad=skip_bad, purpose="audio"
    )
    write_vectors(output, *embed_source(loaded, source, window))
