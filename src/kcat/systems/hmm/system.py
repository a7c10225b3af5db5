"""The systems named `TOPOLOGY-FEATURES`, such as `gmm-base` and `erg3-ica7`."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from kcat.core.options import pop_fields
from kcat.data.examples import Examples
from kcat.systems.base import System, Trained
from kcat.systems.hmm import topology
from kcat.systems.hmm.settings import HmmSettings
from kcat.systems.hmm.topology import Topology
from kcat.systems.hmm.training import HmmCache, train_hmms, with_fitted_penalty
from kcat.systems.transforms import Projection, split_features


@dataclass(frozen=True, eq=False)
class HmmSystem(System):
    topology: str
    settings: HmmSettings
    projection: Projection | None
    cache: HmmCache = field(default_factory=dict)

    NAMES = ("gmm-base", "erg3-ica7", "fwd3-ica1", "auto-base")

    @classmethod
    def named(cls, name: str, seed: int, options: dict[str, Any]) -> Self | None:
        if not (match := re.fullmatch(r"(gmm|auto|erg\d+|fwd\d+)-(.+)", name)):
            return None
        if match[1] != topology.AUTO:
            Topology.named(match[1])  # refuses too many states
        features, projection = split_features(match[2], options)
        settings = HmmSettings(**pop_fields(options, HmmSettings))
        return cls(name, features, seed, match[1], settings, projection)

    def prepare_folds(self, examples: Examples, *, leave_one_out: bool) -> None:
        """Leaving out one scene recording changes one HMM, and the others are taken from here."""
        if leave_one_out and examples.scenes and not self.projection:
            model = train_hmms(examples, self.topology, self.settings, self.seed, {})
            self.cache.update(zip(examples.by_variant.values(), model.hmms.members, strict=True))

    def train(self, examples: Examples, *, continuous: bool = True) -> Trained:
        examples.require_solo()
        if self.projection:
            examples = self.projection.applied_to(examples, self.seed)
        model = train_hmms(examples, self.topology, self.settings, self.seed, self.cache)
        return Trained(with_fitted_penalty(model, examples, self.seed) if continuous else model)


SYSTEM = HmmSystem
