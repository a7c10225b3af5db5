"""From the texture front end's mel bands to Whisper's."""

from functools import cache

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.features import mel
from kcat.features.pretrained.weights import BANDS

_RANGE = 1e-8
"""Of the peak, below which Whisper hears nothing."""
_SILENCE = 1e-10
"""The least power in a bin: about the rounding of 16-bit audio."""


def whisper_input(power: Floats, front_end: FrontEnd) -> Floats:
    """For shape (..., frames, bands). Each peak comes out as in loud speech, so gain cancels."""
    density = power @ _interpolation(front_end) + np.float32(_SILENCE)
    density /= density.max(axis=(-2, -1), keepdims=True)
    return np.asarray((np.log10(np.maximum(density, _RANGE)) + 5) / 4)


@cache
def _interpolation(front_end: FrontEnd) -> Floats:
    """From each band's total power to the power of a bin at the centre of each of Whisper's."""
    # Slaney's scale, up to 8 kHz: 15 even steps to 1 kHz, then 27 for each factor of 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), BANDS + 2)[1:-1]
    hertz = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    centres = mel.band_edges(front_end, mel.RUMBLE)[1:-1]
    widths = mel.filterbank(front_end, mel.RUMBLE, summed=True).sum(axis=0)
    return np.array([np.interp(hertz, centres, own) for own in np.diag(1 / widths)], np.float32)
