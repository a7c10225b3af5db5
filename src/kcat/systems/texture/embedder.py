"""Windows of any audio as vectors in a space of the built-in background."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.stream import whole
from kcat.systems.texture import background
from kcat.systems.texture.background import Space
from kcat.systems.texture.features import bands, windows
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import primed
from kcat.systems.texture.settings import MIXTURES, STEP


@dataclass(frozen=True, eq=False)
class Embedder:
    filters: Filters
    space: Space

    @classmethod
    def of(cls, filters: Filters, bandwidth: float = np.inf) -> "Embedder":
        """In the widest space that the filters fill, up to a bandwidth."""
        return cls(filters, background.built_in().space_for(filters, bandwidth))

    def __call__(self, power: Floats, spans: Sequence[Sequence[int]] | Ints) -> Floats:
        """From mel power in the event bands, a vector for each span of steps."""
        stream = self.filters.step_stream(self.space.features, MIXTURES.steps)
        rows = whole(primed(stream, STEP), bands.cut_off(power, self.space.bandwidth))
        pooled = np.empty((len(spans), len(self.space.embedding.mean)), np.float32)
        for at, (start, stop, *_) in enumerate(spans):
            pooled[at] = windows.pooled(rows[start:stop])
        return self.space.embedding(pooled)
