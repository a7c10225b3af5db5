"""The systems `texture` and `pretrained`."""

from dataclasses import dataclass
from typing import Any, Self

from kcat.core.frontend import FrontEnd
from kcat.core.options import require_positive
from kcat.data.examples import Examples
from kcat.systems.base import System, Trained
from kcat.systems.texture.encoders.pretrained import DEFAULT, Pretrained
from kcat.systems.texture.settings import VERIFIER
from kcat.systems.texture.training import stages


@dataclass(frozen=True, eq=False)
class TextureSystem(System):
    encoder: Pretrained | None
    false_alarms: float

    NAMES = ("texture", "pretrained")
    HOLDS_OUT = True

    @classmethod
    def named(cls, name: str, seed: int, options: dict[str, Any]) -> Self | None:
        if name not in cls.NAMES:
            return None
        encoder, false_alarms = None, options.pop("false_alarms", VERIFIER.false_alarms)
        require_positive("false_alarms", false_alarms, 3600)
        if name == "pretrained":
            named = Pretrained.named(options.pop("encoder", DEFAULT))
            encoder = named.loaded(device=options.pop("device", None))
        return cls(name, "texture", seed, encoder, false_alarms)

    def check(self, front_end: FrontEnd) -> None:
        stages.require_texture(front_end)

    def prepare_folds(self, examples: Examples, *, leave_one_out: bool) -> None:
        if self.encoder:
            stages.encode_ahead(examples, self.encoder, self.seed)

    def train(self, examples: Examples, *, continuous: bool = True) -> Trained:
        filters = stages.learn_filters(
            examples, self.seed, continuous=continuous, encoder=self.encoder
        )
        return stages.train_texture(examples, filters, self.seed, false_alarms=self.false_alarms)


SYSTEM = TextureSystem
