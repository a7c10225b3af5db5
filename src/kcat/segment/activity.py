"""Finding the sound in a clip that is mostly silence."""

import numpy as np

from kcat.core.arrays import Floats, Ints, joined, moving_mean, runs

_SMOOTHING = 0.05
"""Seconds over which the level is averaged."""
_BRIDGE = 0.3
"""Seconds of quiet that still belong to the sound around them."""
_STEADY = 20.0
"""A clip whose peak is fewer dB than this above its floor sounds throughout."""
_ABOVE_FLOOR, _BELOW_PEAK = 6.0, 40.0
_MUTE = 0.01
"""Digital silence has the very same level, to this many dB, in frame after frame."""


def active_parts(level: Floats, period: float) -> Ints:
    """Start and stop of each stretch of sound, shape (parts, 2), from frame levels in dB.

    There is always at least one, and the gain does not change them.
    """
    power = 10 ** ((level.astype(np.float64) - level.max()) / 10)
    smooth = 10 * np.log10(moving_mean(power, round(_SMOOTHING / period / 2)).clip(1e-12))
    # Padding of digital silence says nothing of the noise floor in the rest.
    padding = (level < level.min() + _MUTE) & (level < level.max() - _STEADY)
    heard = smooth[~padding] if padding.sum() > 2 else smooth
    floor, peak = np.quantile(heard, 0.1), smooth.max()
    threshold = floor + (_ABOVE_FLOOR if peak - floor >= _STEADY else -_STEADY)
    return joined(runs(smooth >= max(threshold, peak - _BELOW_PEAK)), _BRIDGE / period)


def active_part(samples: Floats, rate: int) -> tuple[int, int]:
    """The samples from the start of a clip's first sound to the end of its last."""
    hop = max(1, min(round(0.01 * rate), len(samples)))
    frames = samples[: len(samples) // hop * hop].reshape(-1, hop)
    parts = active_parts(10 * np.log10(frames.var(axis=1) + 1e-14), hop / rate)
    start, stop = int(parts[0, 0]), int(parts[-1, 1])
    return start * hop, len(samples) if stop == len(frames) else stop * hop
