"""Training the GMM-HMM systems: the stages `kmeans-init` and `train-hmm`, a job a variant."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError, some
from kcat.data.example import Example, parts_of, pauses_of
from kcat.data.examples import Examples, seeded
from kcat.learn.gmm import Mixtures, variance_floor
from kcat.search import kernel
from kcat.systems.hmm import topology
from kcat.systems.hmm.initial import initial_hmm
from kcat.systems.hmm.model import SCENE_DOUBT, Hmm, HmmModel, HmmSet
from kcat.systems.hmm.rounds import Frames, accumulate, train_rounds
from kcat.systems.hmm.settings import HmmSettings
from kcat.systems.hmm.topology import Topology
from kcat.systems.penalty import fit_penalty
from kcat.systems.transforms import features_name

log = logging.getLogger(__name__)

_STEADY = 2.0
"""Seconds of the clearest frames that a change of scene must outweigh."""

HmmCache = dict[tuple[Example, ...], Hmm]
"""HMMs by the examples that they were trained on."""


def initialise(examples: Examples, shape: str, settings: HmmSettings, seed: int) -> HmmModel:
    """An untrained model, which carries the examples' transform from here on."""
    builder = _Builder(examples, settings, seed)
    hmms = jobs.run(
        lambda name: builder.first(name, shape), examples.dictionary.variants, "k-means"
    )
    return builder.model(hmms, shape)


def refine(model: HmmModel, examples: Examples, settings: HmmSettings) -> tuple[HmmModel, Floats]:
    """The trained model, and each variant's log-likelihood a frame before each round."""
    first = dict(zip(model.dictionary.variants, model.hmms.members, strict=True))
    if strangers := [name for name in examples.dictionary.variants if name not in first]:
        raise KcatError(f"the initial model has no HMM for {some(strangers)}; run kmeans-init")
    _load_aligner(model.hmms.topologies)
    results = jobs.run(
        lambda name: _train(examples, name, first[name], settings),
        examples.dictionary.variants,
        "Training",
    )
    history = np.array([rounds for _, rounds in results])
    frames = [
        sum(part.length for part in parts_of(rounds)) for rounds in examples.by_variant.values()
    ]
    overall = np.average(history, axis=0, weights=frames)
    log.info(
        "Log-likelihood a frame: %.3f before round 1, %.3f before round %d",
        *(overall[0], overall[-1], len(overall)),
    )
    trained = replace(
        model,
        dictionary=examples.dictionary,
        hmms=HmmSet.of([hmm for hmm, _ in results]),
        log_priors=_log_priors(examples),
        audio_rates=examples.audio_rates,
    )
    return trained, history


def train_hmms(
    examples: Examples, shape: str, settings: HmmSettings, seed: int, cache: HmmCache
) -> HmmModel:
    """Both stages at once. A variant whose very examples are in `cache` is not trained again."""
    builder = _Builder(examples, settings, seed)
    new = [name for name, items in examples.by_variant.items() if items not in cache]
    _load_aligner([shape])
    trained = jobs.run(
        lambda name: _train(examples, name, builder.first(name, shape), settings)[0],
        new,
        "Training",
    )
    hmms = dict(zip(new, trained, strict=True))
    return builder.model(
        [hmms.get(name) or cache[items] for name, items in examples.by_variant.items()], shape
    )


def with_fitted_penalty(model: HmmModel, examples: Examples, seed: int) -> HmmModel:
    """For scenes a frame's evidence is bounded, so the penalty is a time and needs no trial."""
    if model.scenes:
        return replace(model, penalty=SCENE_DOUBT * examples.steady(_STEADY))
    return replace(
        model, penalty=fit_penalty(model, examples, int(model.hmms.first_state[-1]), seed)
    )


def _train(
    examples: Examples, variant: str, hmm: Hmm, settings: HmmSettings
) -> tuple[Hmm, list[float]]:
    frames = Frames(examples, parts_of(examples.by_variant[variant]))
    hmm, history = train_rounds(hmm, frames, settings.rounds_for(examples))
    return hmm, [total / frames.count for total in history]


class _Builder:
    """Makes each variant's first HMM, and the model around the finished ones."""

    def __init__(self, examples: Examples, settings: HmmSettings, seed: int) -> None:
        self._examples, self._settings, self._seed = examples, settings, seed
        self._gaussians = settings.gaussians_for(examples)
        # A rare sound borrows its floor from all classes. Scenes have frames enough of their own.
        self._floor = None if examples.scenes else self._floor_of(examples.items)

    def first(self, variant: str, shape: str) -> Hmm:
        items = self._examples.by_variant[variant]
        chosen = self._choose(items) if shape == topology.AUTO else Topology.named(shape)
        return self._initial(items, chosen)

    def model(self, hmms: list[Hmm], shape: str) -> HmmModel:
        examples, transform = self._examples, self._examples.transform
        return HmmModel(
            f"{shape}-{features_name(examples.archive.front_end, transform)}",
            examples.archive.front_end,
            examples.dictionary,
            examples.scenes,
            HmmSet.of(hmms),
            _log_priors(examples),
            penalty=0.0,
            transform=transform,
            pause=None if self._floor is None else self._pause(self._floor),
            audio_rates=examples.audio_rates,
        )

    def _floor_of(self, items: tuple[Example, ...]) -> Floats:
        sample = self._examples.sample(parts_of(items), 20_000)
        return variance_floor(sample, self._settings.floor_for(self._examples))

    def _initial(self, items: tuple[Example, ...], shape: Topology) -> Hmm:
        floor = self._floor_of(items) if self._floor is None else self._floor
        rng = seeded(self._seed, items[0].variant)
        return initial_hmm(self._examples, parts_of(items), shape, self._gaussians, floor, rng)

    def _choose(self, items: tuple[Example, ...]) -> Topology:
        """The topology under which a third of the groups, held out, is most likely."""
        groups = sorted({item.group for item in items if item.parts})
        if len(groups) < 2:
            return Topology(1)
        held = set(seeded(self._seed, "held out").permutation(groups)[::3].tolist())
        kept = tuple(item for item in items if item.group not in held)
        frames = Frames(self._examples, parts_of(kept))
        unseen = Frames(self._examples, parts_of(item for item in items if item.group in held))

        rounds = min(self._settings.rounds_for(self._examples), 4)

        def fit(shape: Topology) -> float:
            hmm, _ = train_rounds(self._initial(kept, shape), frames, rounds)
            return accumulate(hmm, unseen)[2]

        return max(map(Topology.named, topology.NAMES), key=fit)

    def _pause(self, floor: Floats) -> Mixtures:
        """A few Gaussians for the silence in the clips, and one for digital silence."""
        examples = self._examples
        parts = [Mixtures.of_clusters(examples.digital_silence(), np.zeros(1, int), floor)]
        if pauses := pauses_of(examples.items):
            rng = seeded(self._seed, "pause")
            parts.append(initial_hmm(examples, pauses, Topology(1), "4", floor, rng).mixtures)
        joined = Mixtures.join(parts)
        return replace(joined, offsets=joined.offsets[[0, -1]], weights=joined.weights / len(parts))


def _load_aligner(shapes: Iterable[str]) -> None:
    """Before the jobs fork, so that they and the penalty's trial do not each load it again."""
    if set(shapes) != {"gmm"}:
        kernel.compiled()


def _log_priors(examples: Examples) -> Floats:
    counts = np.array([len(items) for items in examples.by_variant.values()])
    return np.asarray(np.log(counts / counts.sum()))
