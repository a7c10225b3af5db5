from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Continuous, DictFile, Output, Seed, SkipBad, Source, SystemName


@command(
    reads=["source", "dictionary"],
    writes=["output", "reference"],
    parallel=True,
    protocol=groups.PROTOCOL,
    settings=groups.TRAINING,
    front_end=groups.FRONT_END,
)
def crossval(
    source: Source,
    system: SystemName = "texture",
    dictionary: DictFile = None,
    continuous: Continuous = False,
    reference: Annotated[
        Path | None,
        typer.Option("--ref", metavar="FILE", help="Write the true labels of what was tested."),
    ] = None,
    seed: Seed = 0,
    skip_bad: SkipBad = False,
    output: Output = None,
    *,
    protocol: groups.Given,
    settings: groups.Given,
    front_end: groups.Given,
) -> None:
    """Label every recording with a model that never heard its group.

    SOURCE may be an archive that holds the system's features, to try many on one extraction.
    With several --test-seconds, -o is a folder, which gets SYSTEM@SECONDS.tsv for each.

    Example: kcat crossval sounds/ --system gmm-base --folds 5 -o gmm-base.tsv
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.core.errors import KcatError
    from kcat.io.results import write_results
    from kcat.io.tables import write_labels
    from kcat.train.crossval import Protocol, cross_validate
    from kcat.train.systems import Trainer

    trainer, words = Trainer.of(system, seed=seed, **settings), dictionary_from(dictionary)
    plan = Protocol(continuous, **protocol)
    outputs = [output]
    if len(plan.test_seconds) > 1:
        if output is None or output.is_file():
            raise KcatError("several --test-seconds give a file each; name a folder with -o")
        outputs = [output / f"{trainer.system.name}@{s:g}.tsv" for s in plan.test_seconds]
    with trainer.features(source, front_end, words, beside=output, skip_bad=skip_bad) as feed:
        tested, found = cross_validate(trainer, feed, words, plan)
    for path, own in zip(outputs, found, strict=True):
        write_results(path, own.spans, timed=own.timed, events=own.events)
    if reference:
        write_labels(reference, tested)
