from pathlib import Path
from typing import Annotated

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Continuous, DictFile, Output, Seed, SkipBad, Source, SystemName


@command(
    reads=["source", "dictionary"],
    writes={"output": "results", "reference": "reference"},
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
    from kcat.core.errors import KcatError
    from kcat.io.outputs import claim
    from kcat.io.results import write_results
    from kcat.io.tables import write_labels
    from kcat.workflows.crossval import Protocol, cross_validate
    from kcat.workflows.training import Training

    training = Training.of(
        system, dictionary, seed=seed, skip_bad=skip_bad, **settings, **front_end
    )
    if "false_alarms" in settings and not continuous:
        raise KcatError("--false-alarms needs --continuous")
    plan = Protocol(continuous, **protocol)
    outputs = [output]
    if len(plan.test_seconds) > 1:
        if output is None or output.is_file():
            raise KcatError("several --test-seconds give a file each; name a folder with -o")
        files = [output / f"{training.system.name}@{s:g}.tsv" for s in plan.test_seconds]
        claim(files, output)
        outputs = [*files]
    with training.features(source, beside=output) as features:
        tested, found = cross_validate(training, features, plan)
    for path, hypothesis in zip(outputs, found, strict=True):
        write_results(path, hypothesis.spans, timed=hypothesis.timed, events=hypothesis.events)
    if reference:
        write_labels(reference, tested)
