"""A learned linear map of stacked frames: what ICA and LDA both produce."""

from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Overlap, Stream
from kcat.features.dynamics import stack


@dataclass(frozen=True, eq=False)
class Transform:
    method: str
    """`ica` or `lda`."""
    front_end: FrontEnd
    context: int
    mean: Floats
    """Of the stacked frames, shape (context × values,)."""
    unmixing: Floats
    """Shape (dimensions, context × values)."""
    mixing: Floats
    """What each dimension adds to the stacked frame, with the shape of `unmixing`."""
    kept: float
    """The share of the variance that the dimensions hold; for LDA, of that between classes."""

    def apply(self, frames: Floats) -> Floats:
        projected = (stack(frames, self.context) - self.mean) @ self.unmixing.T
        return projected.astype(np.float32, copy=False)

    def stream(self) -> Stream:
        return Overlap(self.apply, before=self.context // 2, after=self.context // 2)
