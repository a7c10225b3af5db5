"""How much of the spectrum audio really has, and the bands that events are heard in."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.features import catalogue, mel
from kcat.systems.texture.settings import BANDWIDTHS

EVENT_BANDS = 44
"""Events are heard in the bands that 16 kHz audio has, so that more bandwidth changes nothing."""
_CLIFF = 20.0
"""The dB by which a spectrum falls where a resampler or a codec has cut it off."""
_BELOW, _SLOPE = 5, 2
"""Bands that give the level below such a cliff, and bands that its slope may take."""
_LEAK = 0.003
"""The share of the power above the event bands that is added to the highest of them. An ordinary
sound is not changed by it, and one that lies wholly up there is still heard."""
_ULTRASONIC = 50_000
"""For a front end with a higher rate than this, the event bands rise in proportion."""


@cache
def usual_front_end() -> FrontEnd:
    return catalogue.front_end("texture")


@cache
def bands_below(front_end: FrontEnd, hertz: float) -> int:
    """How many bands end below a frequency."""
    return int((mel.band_edges(front_end, mel.RUMBLE)[2:] <= hertz).sum())


def bandwidth_of(log_mel: Floats, front_end: FrontEnd) -> float:
    """The one of `BANDWIDTHS` that suits some audio, whatever rate it was saved at.

    Audio that is cut off below 1.8 times a bandwidth counts as having that one, so a classifier
    never meets a band that is empty in use and was full in training.
    """
    power = np.exp(log_mel - log_mel.max()).mean(axis=0) / _widths(front_end)
    decibels = 10 * np.log10(power + mel.TINY)
    below = np.median(sliding_window_view(decibels, _BELOW), axis=1)[: -_SLOPE - 1]
    above = np.maximum.accumulate(decibels[::-1])[::-1][_BELOW + _SLOPE :]
    hertz = mel.band_edges(front_end, mel.RUMBLE)[_BELOW + 1 :][: len(above)]
    for at in np.flatnonzero((below - above > _CLIFF) & (hertz > 0.9 * BANDWIDTHS[-1])):
        # A lone tone also stands above all that follows, but most bands below it do not.
        if np.median(decibels[: at + _BELOW]) - above[at] > _CLIFF:
            return min(h for h in BANDWIDTHS if hertz[at] < 1.8 * h)
    return BANDWIDTHS[0]


def limited(log_mel: Floats, front_end: FrontEnd, bandwidth: float) -> Floats:
    """Frames with nothing above a bandwidth. The event bands always remain, if only as silence."""
    count = bands_below(front_end, bandwidth)
    missing = ((0, 0), (0, max(0, EVENT_BANDS - count)))
    return np.pad(log_mel[:, :count], missing, constant_values=log_mel.max() + np.log(mel.TINY))


def cut_off(power: Floats, bandwidth: float) -> Floats:
    """Mel power in the event bands, with nothing above a bandwidth."""
    kept = np.arange(EVENT_BANDS) < bands_below(usual_front_end(), bandwidth)
    return power if kept.all() else power * kept


def band_map(front_end: FrontEnd, bandwidth: float) -> Floats:
    """The matrix from a front end's mel power to the event bands, shape (bands, `EVENT_BANDS`).

    The event bands are the lowest of the usual front end, so that what is known of them holds for
    any rate. Those above `bandwidth` stay empty.
    """
    usual = usual_front_end()
    scale = front_end.rate / usual.rate if front_end.rate > _ULTRASONIC else 1
    edges = scale * mel.band_edges(usual, mel.RUMBLE)[: EVENT_BANDS + 2]
    matrix = density_at(front_end, edges[1:-1]) * _widths(usual)[:EVENT_BANDS]
    matrix[mel.band_edges(front_end, mel.RUMBLE)[1:-1] > 1.01 * edges[-2], -1] += _LEAK
    matrix[:, edges[2:] > min(bandwidth, front_end.rate / 2)] = 0
    return matrix


def density_at(front_end: FrontEnd, hertz: Floats) -> Floats:
    """The matrix from each band's total power to the power of one bin at each frequency."""
    centres = mel.band_edges(front_end, mel.RUMBLE)[1:-1]
    bands = np.diag(1 / _widths(front_end))
    return np.array([np.interp(hertz, centres, band) for band in bands], np.float32)


def _widths(front_end: FrontEnd) -> Floats:
    """The bins that each band sums."""
    return np.asarray(mel.filterbank(front_end, mel.RUMBLE, summed=True).sum(axis=0))
