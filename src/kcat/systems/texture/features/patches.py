"""Local time-frequency filters: the overcomplete, learned relative of the thesis's ICA."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats, mean_weights, pad_rows, rectified, strided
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
        """A view of every patch, shape (places in time, places in frequency, rows, bands)."""
        rows, width = spectrogram, spectrogram.shape[1]
        if len(rows) < self.frames:
            rows = pad_rows(rows, 0, self.frames - len(rows))
        if self.merge > 1:
            whole = rows[: len(rows) // self.merge * self.merge]
            rows = mean_weights(self.merge) @ whole.reshape(-1, self.merge, width)
        times = (len(rows) - self.rows) // self.row_hop + 1
        places = (width - self.bands) // self.band_hop + 1
        return strided(
            np.ascontiguousarray(rows),
            (times, places, self.rows, self.bands),
            (self.row_hop * width, self.band_hop, width, 1),
        )

    def centre(self, patches: Floats) -> Floats:
        """Take each row's level from it. Returns the gain that evens each one's contrast."""
        size = patches.shape[1]
        patches -= (patches @ mean_weights(size))[:, None]
        squares = np.einsum("ij,ij->i", patches, patches)
        return np.asarray(size**0.5 / np.sqrt(squares + size * self.softness))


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
            positions = patch.positions(spectrogram).swapaxes(2, 3)
            bands, times = (rng.integers(size, size=each) for size in positions.shape[1::-1])
            patches = positions[times, bands].reshape(each, -1)
            gains = patch.centre(patches)
            drawn.append(patches.T * gains)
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
        # With time as the last axis, even a narrow patch is copied in long runs.
        positions = self.patch.positions(spectrogram).transpose(2, 3, 1, 0).copy()
        columns = positions.reshape(len(self._weights), -1)
        gains = self.patch.centre(columns.T)
        columns *= gains
        return (self._weights.T @ columns).reshape(-1, *positions.shape[2:])

    def mean_response(self, spectrogram: Floats, parts: int) -> Floats:
        """Each filter's rectified response in equal parts of the time, shape (parts, filters)."""
        patches = self.patch.positions(spectrogram).copy().reshape(-1, len(self._weights))
        gains = self.patch.centre(patches)
        responses = rectified(patches @ self._weights)
        count = len(gains) // parts
        weights = (gains / count).reshape(parts, 1, count)
        return np.asarray(weights @ responses.reshape(parts, count, -1))[:, 0]

    @cached_property
    def _weights(self) -> Floats:
        """The filters as columns, in the order of a patch's values."""
        images = self.filters.reshape(-1, self.patch.bands, self.patch.rows)
        return np.ascontiguousarray(images.T).reshape(-1, len(images))
