"""Everything that the texture system learns before it looks at a label."""

from dataclasses import dataclass, replace

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Blocks, Chain, Parallel, Stream, Windowed
from kcat.features.transform import FilterImages
from kcat.systems.base import not_applicable
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features import clip, steps
from kcat.systems.texture.features.patches import Bank


@dataclass(frozen=True, eq=False)
class Filters:
    front_end: FrontEnd
    step: int
    """Frames in each step of the event detector."""
    for_clips: tuple[Bank, ...]
    for_events: tuple[Bank, ...]
    encoder: Pretrained | None = None
    """What makes it the `pretrained` system."""
    reduction: Floats | None = None
    """From the encoder's states in a step to the few columns that the event networks get."""

    def describe(self, log_mel: Floats) -> list[list[Floats]]:
        """A clip's values, in families and blocks."""
        families = clip.describe(log_mel, self.for_clips)
        if self.encoder:
            families.append(list(self.encoder.describe(log_mel, self.front_end)))
        return families

    def vector(self, log_mel: Floats) -> Floats:
        """The same in one row."""
        blocks = [block for family in self.describe(log_mel) for block in family]
        return np.concatenate(blocks, dtype=np.float32)

    def power_stream(self, batch: int = 1) -> Stream:
        """From mel power to a row for each step.

        An encoder is faster on a `batch` of blocks, but then rounds by how the input is cut.
        """
        texture = steps.stream(self.for_events, self.step)
        if self.encoder is None or (reduction := self.reduction) is None:
            return texture
        encoder = self.encoder.encoder

        def encode(power: Floats) -> Floats:
            return encoder.step_states(power, self.front_end, self.step) @ reduction

        return Parallel(texture, Blocks(encode, encoder.BLOCK, batch))

    def stream(self) -> Stream:
        """The same from the front end's log-mel."""
        return Chain(Windowed(np.exp), self.power_stream())

    def load_encoder(self, encoder: str | None = None, device: str | None = None) -> "Filters":
        if self.encoder:
            return replace(self, encoder=self.encoder.loaded(encoder, device))
        if encoder or device:
            raise not_applicable("encoder" if encoder else "device", "texture")
        return self

    def facts(self) -> dict[str, str]:
        step = {"step": f"{self.step * self.front_end.period:.3f} s"}
        return step | (self.encoder.facts() if self.encoder else {})

    def filter_images(self) -> list[FilterImages]:
        uses = [f"clips, view {1 + at // len(clip.PATCHES)}" for at in range(len(self.for_clips))]
        uses += ["events"] * len(self.for_events)
        return [
            FilterImages(
                f"{use}: {bank.patch.bands} bands × "
                f"{1000 * bank.patch.frames * self.front_end.period:.0f} ms",
                bank.filters.reshape(-1, bank.patch.bands, bank.patch.rows),
            )
            for use, bank in zip(uses, self.for_clips + self.for_events, strict=True)
        ]
