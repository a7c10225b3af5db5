"""The amplitude modulation of the last four steps, which tells a fan from a running tap."""

from functools import cache

import numpy as np

from kcat.core.arrays import Floats, averager, dct, mean_weights, strided
from kcat.systems.texture.features.clip import RIPPLES

STEPS = 4
_RATES = (1, 2, 3, 5, 9, 15, 23)
"""Where each band of modulation starts, in cycles for those steps."""
_BANDS = 16
"""Broad bands, whose envelopes are analysed beside those of the cepstrum."""
_APART = 1, 3, 7
_PAIRS = np.concatenate([np.arange(_BANDS - apart) * (_BANDS + 1) + apart for apart in _APART])
"""Where the pairs of bands that are so far apart stand in a flattened matrix of all pairs."""


def modulation_features(frames: Floats, step: int) -> Floats:
    """A row for each step of log-mel frames, but for the first `STEPS` − 1, which are its past."""
    length, count = STEPS * step, len(frames) // step - STEPS + 1
    to_envelopes, to_groups = _envelopes(frames.shape[1])
    width = to_envelopes.shape[1]
    windows = strided(frames @ to_envelopes, (count, length, width), (step * width, width, 1))
    windows = windows - windows[:, :1]  # or the level would drown the rest in rounding

    waves, rates = _analysis(length)
    power = to_groups @ np.square(windows.swapaxes(1, 2) @ waves) @ rates

    # Whether bands rise together, and whether in jumps.
    half, mean = length // 2, mean_weights(length // 2)
    rises = windows[:, half:, :_BANDS] - windows[:, half - 1 : -1, :_BANDS]
    rises *= ((mean @ np.square(rises) + 1e-4) ** -0.5)[:, None]
    squares = np.square(rises)
    return np.concatenate(
        [
            np.log(power + 1e-3).reshape(count, -1),
            (rises.swapaxes(1, 2) @ (rises / half)).reshape(count, -1).take(_PAIRS, axis=1),
            np.arcsinh(mean @ (squares * rises)),
            np.log(mean @ np.square(squares) + 0.5),
        ],
        axis=1,
    )


@cache
def _envelopes(bands: int) -> tuple[Floats, Floats]:
    """The matrix from bands to envelopes, and the one that sums the cepstrum's into groups."""
    starts = [*range(_BANDS), *(_BANDS + start for start in RIPPLES)]
    groups = np.add.reduceat(np.eye(_BANDS + bands, dtype=np.float32), starts)
    return np.hstack([averager(bands, _BANDS), dct(bands, bands)]), groups


@cache
def _analysis(length: int) -> tuple[Floats, Floats]:
    """Windowed cosines and sines as columns, and the matrix that sums their powers into bands."""
    cycles = np.arange(1, length // 2 + 1)
    phases = 2 * np.pi * np.outer(np.arange(length), cycles) / length
    waves = np.hstack([np.cos(phases), np.sin(phases)]) * np.hanning(length)[:, None] / length**0.5
    band = np.tile(np.searchsorted(_RATES, cycles, "right") - 1, 2)
    rates = band[:, None] == np.arange(band.max() + 1)
    return (waves - waves.mean(axis=0)).astype(np.float32), rates.astype(np.float32)
