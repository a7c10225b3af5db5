from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Feats, FiltersFile, HeldOut, Labels, ModelFile, Seed


@command(
    reads=["feats", "labels", "filters", "dictionary"],
    writes={"model": "model", "held_out": "results"},
    parallel=True,
    settings=groups.FALSE_ALARMS,
    encoding=groups.ENCODER,
)
def train_texture(
    feats: Feats,
    labels: Labels,
    filters: FiltersFile,
    model: ModelFile,
    dictionary: DictFile = None,
    held_out: HeldOut = None,
    seed: Seed = 0,
    *,
    settings: groups.Given,
    encoding: groups.Given,
) -> None:
    """Train the texture system's clip classifier, detectors and verifier.

    Example: kcat train-texture texture.h5 db/train.tsv filters.h5 model.h5
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.data.examples import Examples
    from kcat.io import hdf5
    from kcat.io.atomic import write_text
    from kcat.report.training import summary_of
    from kcat.systems.registry import save_model
    from kcat.systems.texture.model import FILTERS
    from kcat.systems.texture.training import stages
    from kcat.workflows.training import Training, conclude

    learned = hdf5.load(filters, [FILTERS], "the filters that learn-filters makes")
    scenes = not learned.for_events
    Training.of("texture", scenes=scenes, **settings)  # refuses what `train` would
    examples = Examples.load(feats, labels, dictionary_from(dictionary), scenes=scenes)
    trained = stages.train_texture(examples, learned.load_encoder(**encoding), seed, **settings)
    save_model(model, trained.model)
    conclude(trained, held_out)
    write_text(None, summary_of(examples, trained))
