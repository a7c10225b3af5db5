from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, ModelFile, Seed, SkipBad, Source, SystemName


@command(
    reads=["source", "dictionary"],
    writes=["model"],
    parallel=True,
    settings=groups.TRAINING,
    front_end=groups.FRONT_END,
)
def train(
    source: Source,
    model: ModelFile,
    system: SystemName = "texture",
    dictionary: DictFile = None,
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
    from kcat.model.files import save_model
    from kcat.train.examples import Examples
    from kcat.train.systems import Trainer

    trainer, words = Trainer.of(system, seed=seed, **settings), dictionary_from(dictionary)
    with trainer.features(source, front_end, beside=model, skip_bad=skip_bad) as feed:
        trained = trainer.train(Examples.gather(feed, words, scenes=trainer.settings.scenes))
    save_model(model, trained)
