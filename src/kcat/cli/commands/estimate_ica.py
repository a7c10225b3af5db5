from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Context, Feats, PickedLabels, Seed


@command(
    reads=["feats", "labels"],
    writes=["transform"],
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
    from kcat.model.files import save_transform
    from kcat.train import transforms
    from kcat.train.examples import Examples
    from kcat.train.settings import Settings

    chosen = Settings(seed, **settings)
    examples = Examples.load(feats, labels, None, scenes=chosen.scenes, unlabelled=True)
    save_transform(transform, transforms.estimate_ica(examples, context, chosen))
