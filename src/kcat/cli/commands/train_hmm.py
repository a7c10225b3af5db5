from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Feats, Labels, ModelFile, Seed


@command(
    reads=["feats", "labels", "init", "dictionary"],
    writes={"model": "model", "log": "report"},
    parallel=True,
    settings=groups.ROUNDS,
)
def train_hmm(
    feats: Feats,
    labels: Labels,
    init: Annotated[Path, typer.Argument(metavar="INIT.h5", help="From kmeans-init.")],
    model: ModelFile,
    dictionary: DictFile = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each variant's log-likelihood in each round."),
    ] = None,
    seed: Seed = 0,
    *,
    settings: groups.Given,
) -> None:
    """Train every variant's HMM by Viterbi alignment.

    Without --dict, the dictionary is the one that kmeans-init had.

    Example: kcat train-hmm logmel.h5 db/train.tsv init.h5 model.h5 --dict db/dict.tsv
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.io.atomic import write_text
    from kcat.report.training import likelihood_log
    from kcat.systems.hmm.model import HMM
    from kcat.systems.hmm.settings import HmmSettings
    from kcat.systems.hmm.training import refine, with_fitted_penalty
    from kcat.systems.registry import save_model

    first = hdf5.load(init, [HMM], "the HMMs that kmeans-init makes")
    classes = dictionary_from(dictionary) or first.dictionary
    examples = Examples.load(feats, labels, classes, scenes=first.scenes)
    first.front_end.require(examples.archive.front_end, str(feats))
    examples = examples.through(first.transform)
    examples.require_solo()
    trained, history = refine(first, examples, HmmSettings(**settings))
    save_model(model, with_fitted_penalty(trained, examples, seed))
    if log:
        write_text(log, likelihood_log(trained.dictionary.variants, history))
