"""Local time-frequency filters: the overcomplete, learned relative of the thesis's ICA."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kcat.core.arrays import Floats, pad_rows
from kcat.core.moments import soft_whitener

_PATCHES, _ROUNDS = 20_000, 8


@dataclass(frozen=True)
class Patch:
    """A rectangle of a spectrogram, and how it is moved over one."""

    bands: int
    rows: int
    merge: int
    """Frames that are averaged into a row."""
    band_hop: int
    row_hop: int
    softness: float
    """Added to a patch's variance, so that a flat one stays faint when its contrast is evened."""

    @property
    def frames(self) -> int:
        return self.rows * self.merge

    def positions(self, spectrogram: Floats) -> Floats:
        """A view of every patch, shape (bands, rows, places in frequency, places in time)."""
        frames = pad_rows(spectrogram, 0, max(0, self.frames - len(spectrogram)))
        whole = frames[: len(frames) // self.merge * self.merge]
        rows = whole.reshape(-1, self.merge, whole.shape[1]).mean(axis=1)
        windows = sliding_window_view(np.ascontiguousarray(rows.T), (self.bands, self.rows))
        return windows[:: self.band_hop, :: self.row_hop].transpose(2, 3, 0, 1)

    def contrast_normalised(self, positions: Floats) -> Floats:
        """The patches as columns, with their level removed and their contrast evened."""
        columns: Floats = np.array(positions, order="C").reshape(self.bands * self.rows, -1)
        columns -= columns.mean(axis=0)
        columns /= np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns) + self.softness)
        return columns


@dataclass(frozen=True, eq=False)
class Bank:
    patch: Patch
    filters: Floats
    """Shape (filters, bands × rows)."""

    @classmethod
    def learn(
        cls,
        patch: Patch,
        spectrograms: Sequence[Floats],
        count: int,
        rng: np.random.Generator,
        *,
        signed: bool,
    ) -> "Bank":
        """Spherical k-means on whitened patches. Unless `signed`, a filter is also its negative."""
        drawn, each = [], -(-_PATCHES // len(spectrograms))
        for spectrogram in spectrograms:
            positions = patch.positions(spectrogram)
            bands, times = (rng.integers(size, size=each) for size in positions.shape[2:])
            drawn.append(patch.contrast_normalised(positions[:, :, bands, times]))
        columns = np.hstack(drawn)
        white = soft_whitener(columns.T, 0.7)
        columns = white @ columns
        filters = rng.standard_normal((count, len(columns)), np.float32)
        for _ in range(_ROUNDS):
            filters /= np.linalg.norm(filters, axis=1, keepdims=True)
            responses = filters @ columns
            match = responses if signed else np.abs(responses)
            filters += (responses * (match == match.max(axis=0))) @ columns.T
        return cls(patch, filters / np.linalg.norm(filters, axis=1, keepdims=True) @ white)

    def respond(self, spectrogram: Floats) -> Floats:
        """Shape (filters, places in frequency, places in time)."""
        positions = self.patch.positions(spectrogram)
        return (self.filters @ self.patch.contrast_normalised(positions)).reshape(
            -1, *positions.shape[2:]
        )
