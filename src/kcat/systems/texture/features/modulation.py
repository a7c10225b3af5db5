"""The amplitude modulation of the last four steps, which tells a fan from a running tap."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kcat.core.arrays import Floats, averager, dct, pad_rows
from kcat.systems.texture.features.clip import RIPPLES

STEPS = 4
_RATES = (1, 2, 3, 5, 9, 15, 23)
"""Where each band of modulation starts, in cycles for those steps."""


def modulation_features(frames: Floats, step: int) -> Floats:
    """A row for each step of log-mel frames."""
    bands, length = frames.shape[1], STEPS * step
    padded = pad_rows(frames, length - step, 0)
    envelopes = np.vstack([averager(bands, 16).T @ padded.T, dct(bands, bands).T @ padded.T])
    windows = sliding_window_view(envelopes, length, axis=1)[:, ::step].transpose(1, 0, 2).copy()
    windows -= windows[:, :, :1].copy()  # or the level would drown the rest in rounding

    waves, rates = _analysis(length)
    power = ((windows.reshape(-1, length) @ waves) ** 2 @ rates).reshape(*windows.shape[:2], -1)
    power = np.hstack([power[:, :16], np.add.reduceat(power[:, 16:], RIPPLES, axis=1)])

    # Whether bands rise together, and whether in jumps.
    rises = np.diff(windows[:, :16, length // 2 - 1 :], axis=2)
    rises /= np.sqrt(_mean_product(rises, rises) + 1e-4)[..., None]
    squares = rises * rises
    return np.hstack(
        [
            np.log(power + 1e-3).reshape(len(power), -1),
            *(_mean_product(rises[:, apart:], rises[:, :-apart]) for apart in (1, 3, 7)),
            np.arcsinh(_mean_product(squares, rises)),
            np.log(_mean_product(squares, squares) + 0.5),
        ]
    )


def _mean_product(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ijk,ijk->ij", first, second) / first.shape[2])


@cache
def _analysis(length: int) -> tuple[Floats, Floats]:
    """Windowed cosines and sines as columns, and the matrix that sums their powers into bands."""
    cycles = np.arange(1, length // 2 + 1)
    phases = 2 * np.pi * np.outer(np.arange(length), cycles) / length
    waves = np.hstack([np.cos(phases), np.sin(phases)]) * np.hanning(length)[:, None] / length**0.5
    band = np.tile(np.searchsorted(_RATES, cycles, "right") - 1, 2)
    rates = band[:, None] == np.arange(band.max() + 1)
    return (waves - waves.mean(axis=0)).astype(np.float32), rates.astype(np.float32)
