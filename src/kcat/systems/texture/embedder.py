"""Windows of any audio as vectors in a space of the built-in background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.stream import Pieces, whole
from kcat.systems.texture import background
from kcat.systems.texture.background import Space
from kcat.systems.texture.features import bands, windows
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import NOISE_FLOOR, primed
from kcat.systems.texture.settings import CLIPS, MIXTURES, STEP


@dataclass(frozen=True, eq=False)
class Embedder:
    filters: Filters
    space: Space

    @classmethod
    def of(cls, filters: Filters, bandwidth: float = np.inf) -> "Embedder":
        """In the widest space that the filters fill, up to a bandwidth."""
        if filters.band_map is None:  # of format 1, which heard events in the front end's bands
            filters = replace(filters, band_map=bands.band_map(filters.front_end, np.inf))
        return cls(filters, background.built_in().space_for(filters, bandwidth))

    def __call__(self, power: Floats, spans: Sequence[Sequence[int]] | Ints) -> Floats:
        """From mel power in the event bands, a vector for each span of steps."""
        stream = self.filters.step_stream(self.space.features, MIXTURES.steps)
        rows = whole(primed(stream, STEP), bands.cut_off(power, self.space.bandwidth))
        pooled = np.empty((len(spans), len(self.space.embedding.mean)), np.float32)
        for at, (start, stop, *_) in enumerate(spans):
            pooled[at] = windows.pooled(rows[start:stop])
        return self.space.embedding(pooled)


class ClipEmbedder:
    """A clip's vector: the mean of its windows, in which loud ones count for more."""

    def __init__(self, embedder: Embedder, *, evenly: bool) -> None:
        self._embedder, self._evenly = embedder, evenly
        self._sum, self._weight = np.zeros(embedder.space.vectors.shape[1]), 0.0
        self._pieces = Pieces(CLIPS.window)

    def push(self, frames: Floats) -> None:
        for piece in self._pieces.push(frames):
            self._add(piece)

    def finish(self) -> Floats:
        for piece in self._pieces.flush():
            self._add(piece)
        return np.asarray(self._sum / self._weight, np.float32)

    def _add(self, frames: Floats) -> None:
        power = self._embedder.filters.event_power(frames)
        steps = -(-len(power) // STEP)
        ends = [*range(windows.LONGEST, steps, windows.LONGEST // 2), steps]
        spans = [windows.window_until(0, end) for end in ends]
        levels = np.array([power[start * STEP : stop * STEP].mean() for start, stop in spans])
        weights = np.ones(len(spans)) if self._evenly else np.sqrt(levels + NOISE_FLOOR)
        self._sum += weights @ self._embedder(power, spans)
        self._weight += weights.sum()
