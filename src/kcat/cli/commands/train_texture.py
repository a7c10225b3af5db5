from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import DictFile, Feats, FiltersFile, HeldOut, Labels, ModelFile, Seed


@command(
    reads=["feats", "labels", "filters", "dictionary"],
    writes=["model", "held_out"],
    parallel=True,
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
    encoding: groups.Given,
) -> None:
    """Train the texture system's clip classifier and event networks.

    Example: kcat train-texture texture.h5 db/train.tsv filters.h5 model.h5
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.cli.trained import finish
    from kcat.model.files import load_filters
    from kcat.recognize.encoding import started
    from kcat.train.examples import Examples
    from kcat.train.texture import stages

    learned = started(load_filters(filters), **encoding)
    scenes = not learned.for_events
    examples = Examples.load(feats, labels, dictionary_from(dictionary), scenes=scenes)
    finish(examples, *stages.train_texture(examples, learned, seed), model, held_out)
