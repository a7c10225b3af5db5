"""Other microphones, rooms and takes, simulated on mel power of shape (frames, bands)."""

from functools import cache
from itertools import product

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import whole
from kcat.features import catalogue


class Augmenter:
    """Each method draws a new change."""

    def __init__(self, front_end: FrontEnd, rng: np.random.Generator) -> None:
        self._rng, self._white, self._bands = rng, _white_noise(front_end), front_end.bands
        self._hums = _mains_hums(front_end)
        orders = np.arange(1, 7)[:, None]
        self._ripples = np.cos(orders * np.linspace(0, np.pi, self._bands)) / np.sqrt(orders)

    def white_noise(self, frames: int) -> Floats:
        """Noise with a mean of 1 in every band, which flutters as real noise does."""
        start = self._rng.integers(len(self._white))
        return self._white.take(range(start, start + frames), axis=0, mode="wrap")

    def noise(self, frames: int) -> Floats:
        """A noise floor of any colour, at times with mains hum, and with a mean of 1."""
        rng = self._rng
        slope = np.logspace(0, rng.uniform(-5, 2), self._bands, dtype=np.float32)
        power = normalised(self.white_noise(frames) * (self._equaliser(4.8) * slope))
        if rng.random() < 0.25:
            hum = self._hums[rng.integers(len(self._hums))]
            power += hum.take(range(frames), axis=0, mode="wrap") * 10 ** rng.uniform(-1, 2)
        return normalised(power)

    def colour(self, power: Floats, *, shift: float = 1.5, decibels: float = 4.0) -> Floats:
        """Move the spectrum by up to `shift` bands, and pass it through a smooth equaliser."""
        # Whole bands, as interpolation would smooth the texture.
        bands = np.arange(self._bands) + round(self._rng.triangular(-shift, 0, shift))
        return power.take(bands, axis=1, mode="clip") * self._equaliser(decibels)

    def narrow(self, power: Floats) -> Floats:
        """Empty the upper bands, as a lower sample rate does."""
        cutoff = self._bands * self._rng.uniform(0.65, 0.87)
        gains: Floats = np.exp(-np.clip(8 * (np.arange(self._bands) - cutoff), 0, 20))
        return power * gains.astype(np.float32)

    def reverberate(self, power: Floats) -> Floats:
        rng, size = self._rng, 1 << (len(power) + 99).bit_length()
        seconds = rng.uniform(0.3, 2) * np.geomspace(1, rng.uniform(0.2, 1), self._bands)
        tail = np.exp(-0.138 * np.arange(100) / seconds[:, None])
        tail *= 10 ** rng.uniform(-0.7, 1) / tail[0].sum()
        spectra = np.fft.rfft(power.T.astype(np.float64), size) * np.fft.rfft(tail, size)
        wet = np.abs(np.fft.irfft(spectra)[:, : len(power)]).T * self.white_noise(len(power))
        return np.asarray((power + wet) * np.exp(rng.normal(0, 0.3, self._bands)), np.float32)

    def untrim(self, power: Floats) -> Floats:
        """Lay a clip in a longer stretch of faint noise."""
        before, after = self._rng.integers(0, len(power) + 1, 2).clip(max=150)
        power = np.pad(power, ((before, after), (0, 0)))
        slope = np.exp(np.linspace(0, -self._rng.uniform(0, 6), self._bands), dtype=np.float32)
        level = float(power.mean(axis=1).max()) * 10 ** -self._rng.uniform(2.5, 5)
        return power + level * normalised(slope) * self.white_noise(len(power))

    def crop(self, power: Floats) -> Floats:
        """Keep a part of a clip, more likely a loud one."""
        frames = int(np.ceil(len(power) * self._rng.uniform(0.3, 0.8)))
        total = np.r_[0, power.sum(axis=1).cumsum(dtype=np.float64)]
        energy = total[frames:] - total[:-frames]
        start = self._rng.choice(len(energy), p=energy / energy.sum())
        return power[start : start + frames]

    def _equaliser(self, decibels: float) -> Floats:
        curve = decibels / 10 * self._rng.standard_normal(len(self._ripples)) @ self._ripples
        return np.asarray(10**curve, np.float32)


def normalised(power: Floats) -> Floats:
    return np.asarray(power / (power.mean() + np.float32(1e-30)))


@cache
def _white_noise(front_end: FrontEnd) -> Floats:
    samples = np.random.default_rng(0).standard_normal(3000 * front_end.hop, np.float32)
    power = np.exp(whole(catalogue.stream(front_end), samples)[3:-3])
    return np.asarray(power / power.mean(axis=0))


@cache
def _mains_hums(front_end: FrontEnd) -> list[Floats]:
    """Of 50 and of 60 Hz, with up to eight harmonics."""
    rng, hums = np.random.default_rng(0), []
    seconds = np.arange(106 * front_end.hop, dtype=np.float32) / front_end.rate
    for hertz, count in product((50, 60), (1, 2, 3, 5, 8)):
        orders = np.arange(1, count + 1, dtype=np.float32)
        phases = (
            2 * np.pi * (hertz * orders[:, None] * seconds + rng.random((count, 1), np.float32))
        )
        samples = rng.uniform(0.2, 1, count) / orders @ np.sin(phases)
        hums.append(normalised(np.exp(whole(catalogue.stream(front_end), samples)[3:-3])))
    return hums
