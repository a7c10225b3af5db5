from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Feats, Labels, Seed


@command(
    reads=["feats", "labels", "transform", "dictionary"],
    writes={"init": "model"},
    parallel=True,
    settings={**groups.SCENES, **groups.MIXTURES},
)
def kmeans_init(
    feats: Feats,
    labels: Labels,
    init: Annotated[Path, typer.Argument(metavar="INIT.h5", help="The untrained model to write.")],
    transform: Annotated[
        Path | None, typer.Option(metavar="ICA.h5", help="From estimate-ica or estimate-lda.")
    ] = None,
    dictionary: DictFile = None,
    topology: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="gmm, ergN or fwdN with N states, or auto: each variant's best."
        ),
    ] = "erg3",
    seed: Seed = 0,
    *,
    settings: groups.Given,
) -> None:
    """Give each variant its first states and Gaussians.

    Example: kcat kmeans-init logmel.h5 db/train.tsv init.h5 --transform ica7.h5 --gaussians bic
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.systems.hmm.settings import HmmSettings
    from kcat.systems.hmm.training import initialise
    from kcat.systems.registry import TRANSFORM, save_model

    scenes = settings.pop("scenes", None)
    chosen = HmmSettings(**settings)
    examples = Examples.load(feats, labels, dictionary_from(dictionary), scenes=scenes)
    if transform:
        wanted = "a transform from estimate-ica or estimate-lda"
        examples = examples.through(hdf5.load(transform, [TRANSFORM], wanted))
    examples.require_solo()
    save_model(init, initialise(examples, topology.lower(), chosen, seed))
