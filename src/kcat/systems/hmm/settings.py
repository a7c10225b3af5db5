"""The options of HMM training, and each paper's defaults."""

import re
from dataclasses import dataclass

from kcat.core import limits
from kcat.core.errors import KcatError
from kcat.core.options import option, require_positive, require_whole
from kcat.data.examples import Examples
from kcat.features.catalogue import of_scene_paper

BIC = "bic"


@dataclass(frozen=True)
class HmmSettings:
    """None stands for the default."""

    gaussians: int | str | None = None
    """For each variant, or `bic`. By default the thesis's 15, and the scene paper's 5."""
    rounds: int | None = None
    """By default the thesis's 10, and the scene paper's 40."""
    variance_floor: float | None = None
    """As a share of the training data's variance. By default 0.25, and for scenes 0.01."""

    def __post_init__(self) -> None:
        if self.gaussians not in (None, BIC):
            if not re.fullmatch(r"[1-9]\d{0,8}", str(self.gaussians)):
                raise KcatError(
                    f"{option('gaussians')} is '{self.gaussians}'; give a number from 1, or bic"
                )
            limits.check("the number of Gaussians", int(str(self.gaussians)), limits.GAUSSIANS)
        require_whole("rounds", self.rounds, 1)
        require_positive("variance_floor", self.variance_floor, 1)

    def gaussians_for(self, examples: Examples) -> str:
        return str(self.gaussians or (5 if of_scene_paper(examples.archive.front_end) else 15))

    def rounds_for(self, examples: Examples) -> int:
        return self.rounds or (40 if of_scene_paper(examples.archive.front_end) else 10)

    def floor_for(self, examples: Examples) -> float:
        return self.variance_floor or (0.01 if examples.scenes else 0.25)
