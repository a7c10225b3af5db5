from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, HeldOut, ModelFile, Seed, SkipBad, Source, SystemName


@command(
    reads=["source", "dictionary"],
    writes=["model", "held_out"],
    parallel=True,
    settings=groups.TRAINING,
    front_end=groups.FRONT_END,
)
def train(
    source: Source,
    model: ModelFile,
    system: SystemName = "texture",
    dictionary: DictFile = None,
    held_out: HeldOut = None,
    seed: Seed = 0,
    skip_bad: SkipBad = False,
    *,
    settings: groups.Given,
    front_end: groups.Given,
) -> None:
    """Learn a model from labelled audio.

    Example: kcat train sounds/ model.h5
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.cli.trained import finish
    from kcat.core.errors import KcatError
    from kcat.train.examples import Examples
    from kcat.train.settings import NAMED
    from kcat.train.systems import Trainer

    trainer, words = Trainer.of(system, seed=seed, **settings), dictionary_from(dictionary)
    if held_out and trainer.system.classifier not in NAMED:
        raise KcatError(f"--held-out does not apply to {system}; use kcat crossval")
    with trainer.features(source, front_end, words, beside=model, skip_bad=skip_bad) as feed:
        examples = Examples.gather(feed, words, scenes=trainer.settings.scenes)
        finish(examples, *trainer.train(examples), model, held_out)
