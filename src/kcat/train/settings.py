"""System names, and the options of training."""

import re
from dataclasses import dataclass
from typing import Any

from kcat.core import limits
from kcat.core.errors import KcatError, unknown
from kcat.features.ica import CONTRASTS
from kcat.model import topology
from kcat.model.topology import Topology

BIC = "bic"
NAMED = {"texture": "texture", "pretrained": "texture"}
"""The systems whose name is not CLASSIFIER-FEATURES, with their features."""
_CLASSIFIERS = (*topology.NAMES, topology.AUTO, "knn")


@dataclass(frozen=True)
class System:
    """`CLASSIFIER-FEATURES`. The features may be a transform, `ica7`, or one of others,
    `lda3-shape`."""

    name: str
    classifier: str
    features: str
    transform: str | None = None
    context: int = 1

    @classmethod
    def named(cls, name: str) -> "System":
        name = name.lower()
        if name in NAMED:
            return cls(name, name, NAMED[name])
        classifier, _, features = name.partition("-")
        if not features:
            raise unknown(
                "system", name, [*NAMED, "gmm-base", "erg3-ica7", "fwd3-ica1", "knn-bands"]
            )
        if re.fullmatch(r"(erg|fwd)\d+", classifier):
            Topology.named(classifier)
        elif classifier not in _CLASSIFIERS:
            raise unknown("classifier", classifier, _CLASSIFIERS)
        if match := re.fullmatch(r"(ica|lda)([1-9]\d{0,8})(?:-(.+))?", features):
            limits.check("the context", int(match[2]), limits.CONTEXT)
            return cls(name, classifier, match[3] or "logmel", match[1], int(match[2]))
        return cls(name, classifier, features)

    def settings(self, **options: Any) -> "Settings":
        """The given options, none of which may be one that this system would ignore."""
        used = {"seed", "scenes"}
        if self.classifier == "knn":
            used |= {"neighbours", "window"}
        elif self.classifier == "pretrained":
            used |= {"encoder", "device"}
        elif self.classifier not in NAMED:
            used |= {"gaussians", "rounds", "variance_floor"}
        if self.transform:
            used |= {"dimensions"}
        if self.transform == "ica":
            used |= {"variance", "contrast", "symmetric"}
        if ignored := sorted(set(options) - used):
            raise KcatError(f"--{ignored[0].replace('_', '-')} does not apply to {self.name}")
        return Settings(**options)


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    scenes: bool = False

    gaussians: str | None = None
    """For each variant, or `bic`. By default the thesis's 15, and the scene paper's 5."""
    rounds: int | None = None
    """By default 10, and the scene paper's 40."""
    variance_floor: float | None = None
    """As a share of the training data's variance. By default 0.25, and for scenes 0.01."""

    dimensions: int | None = None
    """By default 13. LDA takes more where the variants need them, up to 40."""
    variance: float | None = None
    """The share of the variance to keep, in place of a number of dimensions."""
    contrast: str = "logcosh"
    symmetric: bool = False

    neighbours: int = 1
    window: float = 1.0

    encoder: str | None = None
    """A name on the Hugging Face hub, or a folder."""
    device: str | None = None

    def __post_init__(self) -> None:
        if self.gaussians not in (None, BIC):
            if not re.fullmatch(r"[1-9]\d{0,8}", str(self.gaussians)):
                raise KcatError(f"--gaussians is '{self.gaussians}'; give a number from 1, or bic")
            limits.check("the number of Gaussians", int(str(self.gaussians)), limits.GAUSSIANS)
        if self.contrast not in CONTRASTS:
            raise unknown("contrast", self.contrast, CONTRASTS)
        for name, most in ("variance", 1), ("variance_floor", 1), ("window", 600):
            if (value := getattr(self, name)) is not None and not 0 < value <= most:
                option = name.replace("_", "-")
                raise KcatError(f"--{option} is {value}; it must be above 0, and at most {most}")
