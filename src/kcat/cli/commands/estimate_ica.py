from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Context, Feats, PickedLabels, Seed


@command(
    reads=["feats", "labels"],
    writes={"transform": "transform"},
    settings={**groups.SCENES, **groups.PROJECTION, **groups.ICA},
)
def estimate_ica(
    feats: Feats,
    transform: Annotated[Path, typer.Argument(metavar="ICA.h5", help="The transform to write.")],
    context: Context = 7,
    labels: PickedLabels = None,
    seed: Seed = 0,
    *,
    settings: groups.Given,
) -> None:
    """Find the independent components of stacked log-mel frames.

    Example: kcat estimate-ica logmel.h5 ica7.h5 --context 7 --labels db/train.tsv
    """
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.systems.registry import TRANSFORM
    from kcat.systems.transforms import Projection

    scenes = settings.pop("scenes", None)
    projection = Projection("ica", context, **settings)
    examples = Examples.load(feats, labels, None, scenes=scenes, unlabelled=True)
    hdf5.save(transform, TRANSFORM, projection.estimate(examples, seed))
