"""A learned linear map of stacked frames: what ICA and LDA both produce."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Stream, Windowed
from kcat.features.dynamics import stack
from kcat.features.mel import band_edges


class FilterImages(NamedTuple):
    """A set of learned time-frequency filters, as `kcat plot filters` draws it."""

    title: str
    filters: Floats
    """Shape (filters, bands, frames)."""
    hertz: Floats | None = None
    """The centre of each band, where all filters cover the same ones."""

    @classmethod
    def of_stacked(
        cls, title: str, rows: Floats, front_end: FrontEnd, context: int
    ) -> "FilterImages":
        """From filters over `context` stacked frames, shape (filters, context × values)."""
        hertz = band_edges(front_end)[1:-1] if front_end.features in ("logmel", "shape") else None
        return cls(title, rows.reshape(len(rows), context, -1).transpose(0, 2, 1), hertz)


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
        return Windowed(self.apply, before=self.context // 2, after=self.context // 2)

    def facts(self) -> dict[str, str]:
        rows, columns = self.unmixing.shape
        return {
            "transform": f"{self.method}{self.context}, {columns} to {rows} dimensions",
            "variance kept": f"{self.kept:.1%}",
        }

    def filter_images(self) -> list[FilterImages]:
        method, extent = (
            self.method.upper(),
            f"{1000 * self.context * self.front_end.period:.0f} ms",
        )
        return [
            FilterImages.of_stacked(title, rows, self.front_end, self.context)
            for title, rows in (
                (f"{method} unmixing: what each dimension measures in {extent}", self.unmixing),
                (f"{method} mixing: what each dimension adds to the sound", self.mixing),
            )
        ]
