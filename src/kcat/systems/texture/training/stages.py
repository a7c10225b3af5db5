"""The two stages, over examples whose variants are merged into their classes."""

from dataclasses import replace

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, dct
from kcat.core.corpus import OTHERS
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.moments import Moments, principal_axes
from kcat.core.options import option
from kcat.data.examples import Examples, seeded
from kcat.systems.base import Trained
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features import clip, steps
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.patches import Bank
from kcat.systems.texture.model import TextureModel
from kcat.systems.texture.training.clips import encoded, train_clips, windows_of
from kcat.systems.texture.training.events import train_events
from kcat.systems.texture.training.mixtures import Mixer, events_in

_CLIPS, _SCENES = 600, 60
"""The most that patches are drawn from."""
_COMPONENTS = 192
"""Principal components of an encoder's states that the event networks get."""


def learn_filters(
    examples: Examples, seed: int, *, continuous: bool = True, encoder: Pretrained | None = None
) -> Filters:
    """The labels only set the time scale, and what goes into the mixtures."""
    examples, rng = _by_class(examples), seeded(seed, "filters")
    windows = windows_of(examples, rng)
    views = [
        clip.views(examples.read(windows[at][1])) for at in rng.permutation(len(windows))[:_CLIPS]
    ]
    plans = [
        (patch, view, clip.FILTERS, False)
        for view in zip(*views, strict=True)
        for patch in clip.PATCHES
    ]
    sounds = [item for item in examples.items if item.variant != OTHERS]
    count, step = len(plans), steps.step_for([e.length for item in sounds for e in events_in(item)])
    front_end, reducing = examples.archive.front_end, None
    if continuous and not examples.scenes:
        mixer = Mixer(examples, examples.items, step, rng)
        powers = [mixer.scene()[0] for _ in range(_SCENES)]
        floored = (steps.floored(power, step) for power in powers)
        scenes = tuple(frames.reshape(-1, frames.shape[2]) for frames in floored)
        plans += [(patch, scenes, steps.FILTERS, True) for patch in steps.patches(step)]
        if encoder:
            states = (encoder.encoder.step_states(power, front_end, step) for power in powers)
            reducing = jobs.once(lambda: _reduction(np.concatenate(list(states))))

    def learn(at: int) -> Bank:
        patch, spectrograms, size, signed = plans[at]
        return Bank.learn(patch, spectrograms, size, seeded(seed, f"bank {at}"), signed=signed)

    banks = tuple(jobs.run(learn, range(len(plans)), "Learning filters"))
    return Filters(front_end, step, banks[:count], banks[count:], encoder, reducing)


def train_texture(examples: Examples, filters: Filters, seed: int) -> Trained:
    """The model, and what each example is taken for when its group is left out.

    Filters that were learned for scenes, or for clips alone, give a model with no event networks.
    """
    examples, front_end = _by_class(examples), examples.archive.front_end
    filters.front_end.require(front_end, str(examples.archive.path))
    events = train_events(examples, filters, seed) if filters.for_events else None
    clips, held_out = train_clips(examples, filters, seed)
    system = "pretrained" if filters.encoder else "texture"
    model = TextureModel(
        system, front_end, examples.dictionary, examples.scenes, filters, clips, events
    )
    return Trained(model, held_out)


def encode_ahead(examples: Examples, encoder: Pretrained, seed: int) -> None:
    """Run the encoder once for several models, each of which is to learn some of the examples."""
    examples = _by_class(examples)
    encoder.cache.update(encoded(examples, encoder, windows_of(examples, seeded(seed, "clips"))))


def require_texture(front_end: FrontEnd) -> None:
    """The sizes of the filters and windows are counted in these bands, and in frames of 10 ms."""
    if front_end.features != "texture":
        raise KcatError(
            f"the texture system needs features of {option('type', 'texture')}, "
            f"not {front_end.features}"
        )
    for name, needed in ("bands", steps.BANDS), ("shift", 0.01):
        if (given := getattr(front_end, name)) != needed:
            raise KcatError(f"the texture system needs {option(name, needed)}, not {given}")


def _reduction(states: Floats) -> Floats:
    """The matrix that takes an encoder's states to their leading principal components."""
    deviation = states.std(axis=0) + np.float32(1e-4)
    axes = principal_axes(Moments.of(states / deviation).covariance)[1][:_COMPONENTS]
    # A network standardises its columns. Rotated, the faint components stay faint when it does.
    return np.asarray((dct(len(axes), len(axes)) @ axes / deviation).T, np.float32)


def _by_class(examples: Examples) -> Examples:
    require_texture(examples.archive.front_end)
    dictionary = examples.dictionary
    items = tuple(
        item._replace(variant=dictionary.label_of(item.variant)) for item in examples.items
    )
    return replace(examples, items=items, dictionary=Dictionary.identity(dictionary.classes))
