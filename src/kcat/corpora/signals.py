"""The signal processing that synthesis and mixing share."""

from collections.abc import Callable

import numpy as np

from kcat.core.arrays import Floats


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def rms(samples: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64)))) if len(samples) else 0.0


def at_level(samples: Floats, decibels: float) -> Floats:
    """Scaled to an RMS in decibels of full scale. Silence stays silent."""
    return samples * (amplitude(decibels) / (rms(samples) or 1))


def convolve(samples: Floats, response: Floats) -> Floats:
    length = len(samples) + len(response) - 1
    size = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[:length]


def filtered(samples: Floats, rate: int, gain: Callable[[Floats], Floats]) -> Floats:
    """Through a zero-phase filter, given as its gain at each frequency in Hz."""
    size = 1 << len(samples).bit_length()
    gains = gain(frequencies(size, rate)).astype(np.float32)
    spectrum = np.fft.rfft(samples.astype(np.float32), size)
    return np.fft.irfft(spectrum * gains)[: len(samples)]


def frequencies(size: int, rate: int) -> Floats:
    """Hz of each bin of a real FFT, with 20 Hz for those below, so that logarithms are finite."""
    return np.fft.rfftfreq(size, 1 / rate).clip(20).astype(np.float32)


def band(hertz: Floats, centre: float, octaves: float) -> Floats:
    """The gain of a resonance, which falls to a half at `octaves` from its centre."""
    gain: Floats = 1 / (1 + (np.log2(hertz / centre) / octaves) ** 2)
    return gain


def colouring(rng: np.random.Generator, hertz: Floats, decibels: float) -> Floats:
    """A random smooth gain, as of a microphone and its place, with this deviation each octave."""
    gain: Floats = 10 ** (np.interp(np.log2(hertz), range(4, 16), rng.normal(0, decibels, 12)) / 20)
    return gain


def pink_noise(rng: np.random.Generator, length: int, rate: int) -> Floats:
    return filtered(rng.standard_normal(length, np.float32), rate, lambda hertz: hertz**-0.5)
