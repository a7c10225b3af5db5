"""The two stages, over examples whose variants are merged into their classes."""

from dataclasses import replace

import numpy as np

from kcat import jobs
from kcat.core.corpus import OTHERS, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.features.pretrained.encoder import Encoder, reduction
from kcat.features.texture import clip, steps
from kcat.features.texture.filters import Filters
from kcat.features.texture.patches import Bank
from kcat.model.texture import TextureModel
from kcat.train.examples import Examples, seeded
from kcat.train.texture.clips import encoded, train_clips, windows_of
from kcat.train.texture.events import train_events
from kcat.train.texture.mixer import Mixer, events_in

_CLIPS, _SCENES = 600, 60
"""The most that patches are drawn from."""


def learn_filters(
    examples: Examples, seed: int, *, continuous: bool = True, encoder: Encoder | None = None
) -> Filters:
    """The labels only set the time scale, and what goes into the mixtures."""
    examples, rng = _by_class(examples), seeded(seed, "filters")
    windows = windows_of(examples, rng)
    views = [
        clip.views(examples.read(windows[at][1])) for at in rng.permutation(len(windows))[:_CLIPS]
    ]
    plans = [
        (patch, own, clip.FILTERS, False)
        for own in zip(*views, strict=True)
        for patch in clip.PATCHES
    ]
    sounds = [item for item in examples.items if item.variant != OTHERS]
    count, step = len(plans), steps.step_for([e.length for item in sounds for e in events_in(item)])
    front_end, reducing = examples.archive.front_end, None
    if continuous and not examples.scenes:
        mixer = Mixer(examples, examples.items, step, rng)
        powers = [mixer.scene()[0] for _ in range(_SCENES)]
        floored = (steps.floored(power, step) for power in powers)
        scenes = tuple(own.reshape(-1, own.shape[2]) for own in floored)
        plans += [(patch, scenes, steps.FILTERS, True) for patch in steps.patches(step)]
        if encoder:
            states = (encoder.steps(power, front_end, step) for power in powers)
            reducing = jobs.once(lambda: reduction(np.concatenate(list(states))))

    def learn(at: int) -> Bank:
        patch, spectrograms, size, signed = plans[at]
        return Bank.learn(patch, spectrograms, size, seeded(seed, f"bank {at}"), signed=signed)

    banks = tuple(jobs.run(learn, range(len(plans)), "Learning filters"))
    return Filters(front_end, step, banks[:count], banks[count:], encoder, reducing)


def train_texture(
    examples: Examples, filters: Filters, seed: int
) -> tuple[TextureModel, list[Span]]:
    """The model, and what each example is taken for when its group is left out.

    Filters that were learned for scenes, or for clips alone, give a model with no event networks.
    """
    examples, front_end = _by_class(examples), examples.archive.front_end
    filters.front_end.require(front_end, str(examples.archive.path))
    events = train_events(examples, filters, seed) if filters.for_events else None
    clips, held_out = train_clips(examples, filters, seed)
    system = "pretrained" if filters.encoder else "texture"
    model = TextureModel(
        system, front_end, examples.dictionary, filters, clips, events, examples.scenes
    )
    return model, held_out


def describe_ahead(examples: Examples, encoder: Encoder, seed: int) -> None:
    """Run the encoder once for several models, each of which is to learn some of the examples."""
    examples = _by_class(examples)
    encoder.known.update(encoded(examples, encoder, windows_of(examples, seeded(seed, "clips"))))


def _by_class(examples: Examples) -> Examples:
    front_end, words = examples.archive.front_end, examples.dictionary
    if (front_end.features, front_end.bands) != ("texture", steps.BANDS):
        raise KcatError(
            f"the texture system needs features of --type texture with {steps.BANDS} bands, "
            f"not {front_end.features} with {front_end.bands}"
        )
    items = tuple(item._replace(variant=words.label_of(item.variant)) for item in examples.items)
    return replace(examples, items=items, dictionary=Dictionary.identity(words.classes))
