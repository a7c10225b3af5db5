from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Context, Feats, PickedLabels


@command(
    reads=["feats", "labels"],
    writes={"transform": "transform"},
    settings={**groups.SCENES, **groups.PROJECTION},
)
def estimate_lda(
    feats: Feats,
    transform: Annotated[Path, typer.Argument(metavar="LDA.h5", help="The transform to write.")],
    context: Context = 7,
    labels: PickedLabels = None,
    *,
    settings: groups.Given,
) -> None:
    """Find the directions in stacked frames that best part the labels.

    Example: kcat estimate-lda logmel.h5 lda7.h5 --context 7 --labels db/train.tsv
    """
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.systems.registry import TRANSFORM
    from kcat.systems.transforms import Projection

    scenes = settings.pop("scenes", None)
    projection = Projection("lda", context, **settings)
    examples = Examples.load(feats, labels, None, scenes=scenes)
    hdf5.save(transform, TRANSFORM, projection.estimate(examples))
