"""Mel spectra and their cepstra."""

import math
from functools import cache

import numpy as np

from kcat.core.arrays import Floats, dct, mean_weights
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.features.spectrum import Frames, frequencies

CEPSTRA = 13
FLOOR = 1e-10
"""Added to each band's power: about the quantisation noise of 16-bit audio."""
TINY = 1e-16
"""A power so far below any recording that it only keeps a logarithm finite."""
RUMBLE = 30.0
"""Hz."""
DECIBELS = 10 / math.log(10)
"""From the natural logarithm of a power."""


def log_mel(frames: Frames) -> Floats:
    """The natural logarithm of the mean power in each band, shape (frames, bands)."""
    return _log_bands(frames.power, _halves(frames.front_end), FLOOR)


def texture(frames: Frames) -> Floats:
    """The same of each band's total power, above the rumble, with a floor that no gain reaches."""
    return _log_bands(frames.power, _halves(frames.front_end, RUMBLE, summed=True), TINY)


def shape(frames: Frames) -> Floats:
    """Log-mel less its mean over the bands, which leaves out the level."""
    bands = log_mel(frames)
    bands -= bands.mean(axis=1, keepdims=True)
    return bands


def cepstra(frames: Frames) -> Floats:
    """Coefficients 0 to 12 of the orthonormal DCT-II of log-mel."""
    return log_mel(frames) @ _cepstral_basis(frames.front_end.bands)


def level_of_bands(bands: Floats) -> Floats:
    """The level of log-mel frames in dB, with every band weighted alike."""
    level: Floats = DECIBELS * np.log(np.exp(bands) @ mean_weights(bands.shape[1]))
    return level


def level_of_cepstra(coefficients: Floats, bands: int) -> Floats:
    return level_of_bands(coefficients @ _cepstral_basis(bands).T)


def band_edges(front_end: FrontEnd, lowest: float = 0.0) -> Floats:
    """In Hz, even on the HTK mel scale. Band i rises from edge i, and falls to edge i + 2."""
    low, high = np.log1p(np.array([lowest, front_end.rate / 2]) / 700)
    edges: Floats = 700 * np.expm1(np.linspace(low, high, front_end.bands + 2))
    return edges


@cache
def filterbank(front_end: FrontEnd, lowest: float = 0.0, *, summed: bool = False) -> Floats:
    """Triangles, shape (bins, bands), that each add up to 1; or, if `summed`, peak at 1."""
    edges, hertz = band_edges(front_end, lowest), frequencies(front_end)
    triangles = [np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(front_end.bands)]
    weights = np.column_stack(triangles)
    if not weights.any(axis=0).all():
        raise KcatError(
            f"frames of {front_end.frame:g} s at {front_end.rate} Hz are too short for "
            f"{front_end.bands} mel bands; use fewer bands or longer frames"
        )
    if not summed:
        weights /= weights.sum(axis=0)
    return weights.astype(np.float32)


@cache
def _halves(
    front_end: FrontEnd, lowest: float = 0.0, *, summed: bool = False
) -> tuple[Floats, Floats]:
    """The lower and the upper bands of `filterbank`, each with just the bins that it weighs.

    That halves the work of the product.
    """
    weights = filterbank(front_end, lowest, summed=summed)
    low, high = np.hsplit(weights, [2 * front_end.bands // 3])
    last_low, first_high = low.nonzero()[0].max(initial=0), high.nonzero()[0].min()
    return low[: last_low + 1].copy(), high[first_high:].copy()


def _log_bands(power: Floats, halves: tuple[Floats, Floats], floor: float) -> Floats:
    low, high = halves
    bands = np.concatenate([power[:, : len(low)] @ low, power[:, -len(high) :] @ high], axis=1)
    bands += floor
    return np.asarray(np.log(bands, out=bands))


def _cepstral_basis(bands: int) -> Floats:
    if bands < CEPSTRA:
        raise KcatError(f"{CEPSTRA} cepstral coefficients need as many mel bands, not {bands}")
    return dct(bands, CEPSTRA)
