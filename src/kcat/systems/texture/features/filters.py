"""Everything that the texture system settles before it learns to tell the classes apart."""

from dataclasses import dataclass, replace

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Blocks, Parallel, Stream
from kcat.features.transform import FilterImages
from kcat.systems.base import not_applicable
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features import bands, clip
from kcat.systems.texture.features.patches import Bank
from kcat.systems.texture.features.steps import StepFeatures
from kcat.systems.texture.settings import BANDWIDTHS


@dataclass(frozen=True, eq=False)
class Filters:
    front_end: FrontEnd
    for_clips: tuple[Bank, ...]
    for_events: tuple[StepFeatures, ...]
    """The time scales, the coarsest first. Scenes have none."""
    band_map: Floats | None = None
    """From the front end's mel power to the bands that events are heard in, if not its own."""
    encoder: Pretrained | None = None
    """What makes it the `pretrained` system."""
    bandwidth: float = np.inf
    """The Hz up to which the examples of every class have sound."""

    def describe(self, log_mel: Floats, bandwidth: float) -> list[list[Floats]]:
        """A clip's values up to a bandwidth, in families and blocks."""
        families = clip.describe(bands.limited(log_mel, self.front_end, bandwidth), self.for_clips)
        if self.encoder:
            heard = self.encoder_input(log_mel, bandwidth)
            families.append(list(self.encoder.describe(heard, self.front_end)))
        return families

    def vector(self, log_mel: Floats, bandwidth: float) -> Floats:
        """What `describe` gives, in one row."""
        blocks = [block for family in self.describe(log_mel, bandwidth) for block in family]
        return np.concatenate(blocks, dtype=np.float32)

    def encoder_input(self, log_mel: Floats, bandwidth: float) -> Floats:
        """An encoder hears clips in the same bands as events, so more bandwidth changes nothing."""
        most = np.inf if self.band_map is None else BANDWIDTHS[1]
        return bands.limited(log_mel, self.front_end, min(bandwidth, most))

    def event_power(self, log_mel: Floats) -> Floats:
        """From the front end's frames to mel power in the bands that events are heard in."""
        return np.exp(log_mel) if self.band_map is None else np.exp(log_mel) @ self.band_map

    def step_stream(self, scale: StepFeatures, batch: int = 1) -> Stream:
        """From `event_power` to a row for each step, with the encoder's columns last.

        An encoder is faster on a `batch` of blocks, but then rounds by how the input is cut.
        """
        if self.encoder is None or (reduction := scale.reduction) is None:
            return scale.stream()
        encoder = self.encoder.encoder
        front_end = self.front_end if self.band_map is None else bands.usual_front_end()

        def encode(power: Floats) -> Floats:
            return encoder.step_states(power, front_end, scale.step) @ reduction

        return Parallel(scale.stream(), Blocks(encode, encoder.BLOCK, batch))

    def load_encoder(self, encoder: str | None = None, device: str | None = None) -> "Filters":
        if self.encoder:
            return replace(self, encoder=self.encoder.loaded(encoder, device))
        if encoder or device:
            raise not_applicable("encoder" if encoder else "device", "texture")
        return self

    def facts(self) -> dict[str, str]:
        steps = [f"{scale.step * self.front_end.period:.3f} s" for scale in self.for_events]
        facts = {"step": ", ".join(reversed(steps))} if steps else {}
        return facts | (self.encoder.facts() if self.encoder else {})

    def filter_images(self) -> list[FilterImages]:
        views = (1 + at // len(clip.PATCHES) for at in range(len(self.for_clips)))
        banks = [(f"clips, view {n}", bank) for n, bank in zip(views, self.for_clips, strict=True)]
        banks += [("events", bank) for scale in self.for_events for bank in scale.banks]
        return [
            FilterImages(
                f"{use}: {bank.patch.bands} bands × "
                f"{1000 * bank.patch.frames * self.front_end.period:.0f} ms",
                bank.filters.reshape(-1, bank.patch.bands, bank.patch.rows),
            )
            for use, bank in banks
        ]
