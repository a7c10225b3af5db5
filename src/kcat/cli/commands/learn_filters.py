from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Feats, FiltersFile, PickedLabels, Seed


@command(
    reads=["feats", "labels", "dictionary"],
    writes={"filters": "filters"},
    parallel=True,
    settings=groups.SCENES,
)
def learn_filters(
    feats: Feats,
    filters: FiltersFile,
    labels: PickedLabels = None,
    dictionary: DictFile = None,
    seed: Seed = 0,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Add a Whisper encoder, for the pretrained system."),
    ] = None,
    *,
    settings: groups.Given,
) -> None:
    """Learn the texture system's time-frequency filters, and its time scale.

    Example: kcat learn-filters texture.h5 filters.h5 --labels db/train.tsv
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.systems.texture.encoders.pretrained import Pretrained
    from kcat.systems.texture.model import FILTERS
    from kcat.systems.texture.training import stages

    named = Pretrained.named(encoder) if encoder else None
    scenes = settings.get("scenes")
    examples = Examples.load(feats, labels, dictionary_from(dictionary), scenes=scenes)
    hdf5.save(filters, FILTERS, stages.learn_filters(examples, seed, encoder=named))
