"""The systems named `perclass-icaN`, or `perclass-icaN-FEATURES`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.options import require_positive
from kcat.data.example import FrameRange, parts_of, pauses_of
from kcat.data.examples import Examples, seeded
from kcat.features.transform import Transform
from kcat.systems.base import System, Trained, not_applicable
from kcat.systems.penalty import fit_penalty
from kcat.systems.perclass.density import IcaDensity
from kcat.systems.perclass.model import PerClassModel
from kcat.systems.transforms import Projection, split_features

_SOURCES = 13
"""As many as the thesis's one ICA keeps."""
_VARIANCE_FLOOR = 0.01
"""As a share of the variance of all classes together."""
_FRAMES = 50_000
"""Each density is fitted to an even sample of this many."""


@dataclass(frozen=True, eq=False)
class PerClassSystem(System):
    projection: Projection
    variance_floor: float

    NAMES = ("perclass-ica7",)

    @classmethod
    def named(cls, name: str, seed: int, options: dict[str, Any]) -> Self | None:
        classifier, _, rest = name.partition("-")
        if classifier != "perclass" or not rest:
            return None
        if unused := sorted({"variance", "contrast", "symmetric"} & set(options)):
            raise not_applicable(unused[0], name)
        features, projection = split_features(rest, options)
        if not projection or projection.method != "ica":
            raise KcatError(f"{name}: perclass takes icaN, as in perclass-ica7")
        require_positive("variance_floor", floor := options.pop("variance_floor", None), 1)
        return cls(name, features, seed, projection, floor or _VARIANCE_FLOOR)

    def train(self, examples: Examples, *, continuous: bool = True) -> Trained:
        examples.require_solo()
        examples = examples.through(stacking := jobs.once(lambda: self._stacking(examples)))

        def fit(name: str, frames: Floats) -> IcaDensity:
            sources = self.projection.dimensions or _SOURCES
            return IcaDensity.fit(frames, sources, self.variance_floor, seeded(self.seed, name))

        def fit_ranges(name: str, ranges: Sequence[FrameRange]) -> IcaDensity:
            return fit(name, examples.sample(ranges, _FRAMES))

        variants = examples.by_variant
        densities = jobs.run(
            lambda name: fit_ranges(name, parts_of(variants[name])),
            list(variants),
            "Estimating ICA",
        )
        pauses = [] if examples.scenes else [fit("silence", examples.digital_silence())]
        if ranges := pauses_of(examples.items):
            pauses.append(fit_ranges("pause", ranges))
        model = PerClassModel(
            self.name,
            examples.archive.front_end,
            examples.dictionary,
            examples.scenes,
            stacking,
            tuple(densities),
            tuple(pauses),
            penalty=0.0,
            audio_rates=examples.audio_rates,
        )
        if continuous:
            model = replace(model, penalty=fit_penalty(model, examples, len(densities), self.seed))
        return Trained(model)

    def _stacking(self, examples: Examples) -> Transform:
        moments = self.projection.moments(examples)
        deviations = np.sqrt(np.diag(moments.covariance) + 1e-10).astype(np.float32)
        front_end, mean = examples.archive.front_end, moments.mean.astype(np.float32)
        scaling, back = np.diag(1 / deviations), np.diag(deviations)
        return Transform("stack", front_end, self.projection.context, mean, scaling, back, 1.0)


SYSTEM = PerClassSystem
