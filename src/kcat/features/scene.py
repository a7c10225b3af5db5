"""The time-domain and spectral features of Peltonen et al. Each has shape (frames, values)."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.features.mel import FLOOR
from kcat.features.spectrum import Frames, frequencies

ROLL_OFF = 0.93


def zero_crossings(frames: Frames) -> Floats:
    """The share of samples at which the sign changes."""
    negative = frames.samples < -1e-7  # what is left of a DC offset has no sign
    changes = np.count_nonzero(negative[:, 1:] != negative[:, :-1], axis=1, keepdims=True)
    return np.asarray(changes / frames.front_end.length, np.float32)


def energy(frames: Frames) -> Floats:
    """The mean square, in dB below full scale."""
    squares: Floats = np.vecdot(frames.samples, frames.samples) / frames.front_end.length
    return np.asarray(10 * np.log10(squares[:, None] + FLOOR))


def band_ratios(frames: Frames, count: int) -> Floats:
    """The share of the energy in each of `count` octaves below Nyquist; the lowest starts at 0."""
    bins = frames.power.shape[1]
    octave = np.ceil(np.log2((bins - 1) / np.arange(bins).clip(0.5))).clip(1, count)
    members = (octave[:, None] == np.arange(count, 0, -1)).astype(np.float32)
    return _shares(frames.power @ members + np.float32(FLOOR) * members.sum(axis=0))


def log_band_ratios(frames: Frames, count: int) -> Floats:
    return np.asarray(np.log(band_ratios(frames, count).clip(1e-12)))


def centroid(frames: Frames) -> Floats:
    """The mean frequency in Hz, weighted by magnitude."""
    return (_shares(frames.magnitude) @ frequencies(frames.front_end))[:, None]


def bandwidth(frames: Frames) -> Floats:
    """The deviation of frequency about the centroid in Hz, weighted by power (equation 1)."""
    distance = frequencies(frames.front_end) - centroid(frames)
    spread: Floats = np.vecdot(_shares(frames.power), distance * distance)
    return np.sqrt(spread)[:, None]


def roll_off(frames: Frames) -> Floats:
    """The frequency in Hz below which 93% of the power lies."""
    below = np.cumsum(frames.power, axis=1)
    reached: Floats = frequencies(frames.front_end)[(below >= ROLL_OFF * below[:, -1:]).argmax(1)]
    return reached[:, None]


def flux(frames: Frames) -> Floats:
    """The distance from the previous frame's power spectrum, both scaled to length 1."""
    lengths = np.sqrt(np.vecdot(frames.power, frames.power) + np.float32(FLOOR**2))
    spectra = frames.power / lengths[:, None]
    change = np.diff(spectra, axis=0, prepend=spectra[:1])
    distances: Floats = np.sqrt(np.vecdot(change, change))
    return distances[:, None]


def _shares(values: Floats) -> Floats:
    shares: Floats = values / values.sum(axis=1, keepdims=True).clip(1e-30)
    return shares
