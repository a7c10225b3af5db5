"""Linear prediction by the autocorrelation method, and its cepstrum."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.features.mel import FLOOR
from kcat.features.spectrum import Frames

ORDER = 12


def lpc(frames: Frames) -> Floats:
    """The weights that predict a sample from the 12 before it, shape (frames, 12)."""
    signal = frames.windowed[:, : frames.front_end.length].astype(np.float64)
    length = signal.shape[1]
    lags = np.array([np.vecdot(signal[:, k:], signal[:, : length - k]) for k in range(ORDER + 1)])
    # Levinson and Durbin. The trace of white noise keeps pure tones and silence stable.
    error = lags[0] * (1 + 1e-9) + FLOOR
    weights = np.zeros((ORDER, len(signal)))
    for k in range(ORDER):
        reflection = (lags[k + 1] - (weights[:k] * lags[k:0:-1]).sum(axis=0)) / error
        weights[:k] -= reflection * weights[:k][::-1]
        weights[k] = reflection
        error *= 1 - reflection**2
    return weights.T.astype(np.float32)


def lp_cepstra(frames: Frames) -> Floats:
    """Coefficients 1 to 12 of the cepstrum of the all-pole model."""
    weights = lpc(frames).T.astype(np.float64)
    cepstra = weights.copy()
    for n in range(1, ORDER):
        cepstra[n] += np.arange(1, n + 1) / (n + 1) @ (cepstra[:n] * weights[:n][::-1])
    return cepstra.T.astype(np.float32)
