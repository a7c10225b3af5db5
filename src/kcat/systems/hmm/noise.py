"""Silence and faint noise, which a clip must be told from before any class is believed."""

from collections.abc import Iterator

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.stream import Chain, whole
from kcat.features import catalogue
from kcat.learn.gmm import Mixtures
from kcat.systems.base import Model

_LEVELS = -100, -90, -80, -70, -60
"""In dBFS."""
_SLOPES = 0, 1, 2
"""Power falls as the frequency to this power: white, pink and brown noise."""
_FRAMES = 30


def faint_noise(model: Model, variance_floor: Floats) -> Mixtures:
    """A state of one Gaussian for digital silence and each noise, as the model hears them."""
    states = []
    for samples in _noises(model):
        frames = whole(Chain(catalogue.stream(model.front_end), model.prepare()), samples)
        states.append(Mixtures.of_clusters(frames, np.zeros(len(frames), int), variance_floor))
    return Mixtures.join(states)


def _noises(model: Model) -> Iterator[Floats]:
    rate, length = model.front_end.rate, _FRAMES * model.front_end.hop
    hertz = np.fft.rfftfreq(length, 1 / rate).clip(20)
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(length))
    yield np.zeros(length, np.float32)
    for audio_rate in model.audio_rates or (rate,):
        for slope in _SLOPES:
            noise = np.fft.irfft(white * hertz ** (-slope / 2) * (hertz <= audio_rate / 2), length)
            for level in _LEVELS:
                yield (noise * 10 ** (level / 20) / noise.std()).astype(np.float32)
