"""The two stages, `learn-filters` and `train-texture`. Both merge variants into their classes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, dct
from kcat.core.corpus import OTHERS
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.core.frontend import FrontEnd
from kcat.core.moments import Moments, principal_axes
from kcat.core.options import option
from kcat.data.example import parts_of
from kcat.data.examples import Examples, seeded
from kcat.systems.base import Trained
from kcat.systems.texture import background
from kcat.systems.texture.detector import Detector
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features import bands, clip, steps
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.patches import Bank
from kcat.systems.texture.features.steps import StepFeatures
from kcat.systems.texture.model import TextureModel
from kcat.systems.texture.narrow import NarrowVerifier
from kcat.systems.texture.settings import (
    BANDS,
    BANDWIDTHS,
    CLIPS,
    DETECTOR,
    MIXTURES,
    SHIFT,
    STEP,
    VERIFIER,
)
from kcat.systems.texture.training import clips, weak
from kcat.systems.texture.training.augmentation import Augmenter
from kcat.systems.texture.training.detector import steps_of, train_detectors
from kcat.systems.texture.training.lookalikes import without_lookalikes
from kcat.systems.texture.training.mixtures import Mixer
from kcat.systems.texture.training.verifier import train_verifiers

log = logging.getLogger(__name__)

_COMPONENTS = 192
"""Principal components of an encoder's states that join the features of a step."""


def learn_filters(
    examples: Examples, seed: int, *, continuous: bool = True, encoder: Pretrained | None = None
) -> Filters:
    """The labels only set the bandwidth, the time scales, and what goes into the mixtures."""
    examples, rng = _by_class(examples), seeded(seed, "filters")
    require_sound(examples)
    front_end, windows = examples.archive.front_end, clips.windows_of(examples, rng)
    bandwidth = common_bandwidth(examples, windows)
    views = [
        clip.views(bands.limited(examples.read(windows[at][1]), front_end, bandwidth))
        for at in rng.permutation(len(windows))[: CLIPS.filter_clips]
    ]
    plans = [(patch, view) for view in zip(*views, strict=True) for patch in clip.PATCHES]

    def learn(at: int) -> Bank:
        return Bank.learn(*plans[at], clip.FILTERS, seeded(seed, f"bank {at}"), signed=False)

    banks = tuple(jobs.run(learn, range(len(plans)), "Learning filters"))
    filters = Filters(
        front_end, banks, (), bands.band_map(front_end, bandwidth), encoder, bandwidth
    )
    return _with_scales(filters, examples, seed) if continuous and not examples.scenes else filters


def train_texture(
    examples: Examples,
    filters: Filters,
    seed: int,
    *,
    false_alarms: float = VERIFIER.false_alarms,
) -> Trained:
    """Filters that were learned for scenes, or for clips alone, give a model with no detector."""
    examples, front_end = _by_class(examples), examples.archive.front_end
    require_sound(examples)
    filters.front_end.require(front_end, str(examples.archive.path))
    _load_for_jobs(filters)
    examples = without_lookalikes(examples, filters.bandwidth)
    detectors, verifier, narrow, streams = tuple[Detector, ...](), None, None, None
    if filters.for_events:
        filters = _with_scales(filters, examples, seed)
        embedders = [Embedder.of(filters)]
        if filters.bandwidth > BANDWIDTHS[-1]:
            embedders.append(Embedder.of(filters, BANDWIDTHS[-1]))
        timed = weak.with_times(examples, embedders[0], seed)
        _report_samples(timed)
        examples = weak.with_background(examples, timed)
        detectors = train_detectors(timed, filters, seed)
        (verifier, *narrower), streams = train_verifiers(timed, embedders, false_alarms, seed)
        narrow = NarrowVerifier(embedders[1].space.features, narrower[0]) if narrower else None
    heads, held_out = clips.train_clips(examples, filters, seed)
    model = TextureModel(
        "pretrained" if filters.encoder else "texture",
        front_end,
        examples.dictionary,
        examples.scenes,
        filters,
        clips.window_for(examples),
        heads,
        detectors,
        verifier,
        narrow,
        tagging=examples.tagging,
    )
    return Trained(model, held_out, streams)


def learn_scale(filters: Filters, powers: Sequence[Floats], step: int, seed: int) -> StepFeatures:
    """The features of one time scale, learned from mel power in the event bands."""
    frames = [steps.floored(power, step).reshape(-1, bands.EVENT_BANDS) for power in powers]

    def learn(at: int) -> Bank:
        rng = seeded(seed, f"event bank {at}")
        return Bank.learn(steps.patches(step)[at], frames, steps.FILTERS, rng, signed=True)

    banks = jobs.run(learn, range(len(steps.patches(step))), "Learning filters")
    scale = StepFeatures(step, bands.EVENT_BANDS, tuple(banks))
    return _with_reduction(scale, filters, powers) if filters.encoder else scale


def encode_ahead(examples: Examples, encoder: Pretrained, seed: int) -> None:
    """Run the encoder once for several models, each of which is to learn some of the examples."""
    examples, front_end = _by_class(examples), examples.archive.front_end
    windows = clips.windows_of(examples, seeded(seed, "clips"))
    bandwidth = common_bandwidth(examples, windows)
    filters = Filters(front_end, (), (), bands.band_map(front_end, bandwidth), encoder, bandwidth)
    for bandwidth in clips.head_bandwidths(filters):
        clips.encoder_states(examples, filters, windows, bandwidth)


def require_texture(front_end: FrontEnd) -> None:
    """The sizes of the filters and windows are counted in the usual bands and frames."""
    if front_end.features != "texture":
        raise KcatError(
            f"the texture system needs features of {option('type', 'texture')}, "
            f"not {front_end.features}"
        )
    for name, needed in ("bands", BANDS), ("shift", SHIFT):
        if (given := getattr(front_end, name)) != needed:
            raise KcatError(f"the texture system needs {option(name, needed)}, not {given}")


def _load_for_jobs(filters: Filters) -> None:
    """What each step's forked jobs would else load, and compute, all over again."""
    import scipy.linalg  # noqa: F401

    rng = np.random.default_rng(0)
    Augmenter(filters.front_end, BANDS, rng)
    if filters.for_events:
        Augmenter(bands.usual_front_end(), bands.EVENT_BANDS, rng)


def _report_samples(examples: Examples) -> None:
    """Say where the mixtures cannot hold all that there is."""
    period, sounds = examples.archive.front_end.period, examples.dictionary.sounds
    share = MIXTURES.event_frames // len(sounds)
    lengths = {k: sum(s.length for s in parts_of(own)) for k, own in examples.by_variant.items()}
    if lengths.get(OTHERS, 0) > MIXTURES.background_frames:
        log.info(
            "Of the background, samples of %.0f s are used", MIXTURES.background_frames * period
        )
    if many := [label for label in sounds if lengths[label] > share]:
        log.info("Events of %s are learned from samples of %.0f s each", some(many), share * period)


def _with_scales(filters: Filters, examples: Examples, seed: int) -> Filters:
    """With the built-in background's features, and finer ones if some class is short.

    Those that the filters have already are kept, if they are in the event bands.
    """
    if filters.band_map is None:
        filters = replace(
            filters, for_events=(), band_map=bands.band_map(filters.front_end, np.inf)
        )
    known = {scale.step: scale for scale in filters.for_events}

    def mixtures(step: int) -> list[Floats]:
        mixer = Mixer(examples, filters, step, seeded(seed, f"filters for {step}"))
        return [mixer.draw().power for _ in range(DETECTOR.filter_mixtures)]

    usual = background.built_in().space_for(filters).features
    if filters.encoder and usual.reduction is None:
        usual = known.get(STEP) or _with_reduction(usual, filters, mixtures(STEP))
    finer = set(steps_of(examples).values()) - {STEP}
    scales = [known.get(step) or learn_scale(filters, mixtures(step), step, seed) for step in finer]
    return replace(filters, for_events=(usual, *scales))


def _with_reduction(
    scale: StepFeatures, filters: Filters, powers: Sequence[Floats]
) -> StepFeatures:
    """With the matrix that takes the encoder's states to their leading principal components."""
    encoder = filters.encoder
    assert encoder

    def encode(power: Floats) -> Floats:
        return encoder.encoder.step_states(power, bands.usual_front_end(), scale.step)

    states = np.concatenate(jobs.each(encode, powers, "Encoding mixtures"))
    deviation = states.std(axis=0) + np.float32(1e-4)
    axes = principal_axes(Moments.of(states / deviation).covariance)[1][:_COMPONENTS]
    # A network standardises its columns. Rotated, the faint components stay faint when it does.
    rotated = dct(len(axes), len(axes)) @ axes / deviation
    return replace(scale, reduction=np.asarray(rotated.T, np.float32))


def common_bandwidth(examples: Examples, windows: Sequence[clips.Window]) -> float:
    """The widest that every class has in a quarter of its examples, so that it tells none apart."""
    front_end, by_class = examples.archive.front_end, dict[str, list[float]]()
    for item, frames in windows:
        if item.variant != OTHERS or examples.scenes:
            found = by_class.setdefault(item.variant, [])
            if len(found) < 40:
                found.append(bands.bandwidth_of(examples.read(frames), front_end))
    widths = {label: sorted(found)[len(found) * 3 // 4] for label, found in by_class.items()}
    common = min(widths.values())
    if common < max(widths.values()):
        narrow = some(label for label, width in widths.items() if width == common)
        log.info(
            "The examples of %s lack high frequencies, so all classes are heard up to %.0f Hz",
            narrow,
            common,
        )
    return common


def require_sound(examples: Examples) -> None:
    for label, items in examples.by_variant.items() if not examples.scenes else ():
        pieces = (piece for item in items for piece in item.whole.pieces(CLIPS.window))
        if label != OTHERS and all(examples.read(p).max() < steps.DIGITAL_SILENCE for p in pieces):
            files = some(item.span.name for item in items if item.span)
            raise KcatError(f"every example of '{label}' is digital silence: {files}")


def _by_class(examples: Examples) -> Examples:
    require_texture(examples.archive.front_end)
    dictionary = examples.dictionary
    items = tuple(
        item._replace(variant=dictionary.label_of(item.variant)) for item in examples.items
    )
    return replace(examples, items=items, dictionary=Dictionary.identity(dictionary.classes))
