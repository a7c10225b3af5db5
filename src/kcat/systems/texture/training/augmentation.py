"""Other microphones, rooms and takes, simulated on mel power of shape (frames, bands)."""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats, rectified
from kcat.core.frontend import FrontEnd
from kcat.core.stream import whole
from kcat.features import catalogue, mel

_DELAYS = 1, 2, 4, 8, 16, 32, 64
"""In frames. An echo after each in turn doubles the length of an exponential tail."""


class Room(NamedTuple):
    """From a dead booth to a hall, and from near the sound to far from it."""

    decay: float
    """The reverberation time at low frequencies, in seconds."""
    high_decay: float
    corner: float
    """The Hz at which the one gives way to the other."""
    wet: float
    """The reverberation's energy, against that of the direct sound."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Room":
        decay, corner = log_uniform(rng, 0.12, 1.3), log_uniform(rng, 1500, 6000)
        return cls(decay, decay * rng.uniform(0.3, 1), corner, 10 ** rng.uniform(-0.8, 1.2))

    def lows(self, hertz: Floats) -> Floats:
        """How far each frequency counts as low, from 0 to 1."""
        return np.asarray(1 / (1 + (hertz / self.corner) ** 2))


class Augmenter:
    """Each method draws a new change. It works on the lowest `bands` of a front end."""

    def __init__(self, front_end: FrontEnd, bands: int, rng: np.random.Generator) -> None:
        self._rng, self._bands, self._period = rng, bands, front_end.period
        self._white = _white_noise(front_end, bands)
        self._hums = _mains_hums(front_end, bands)
        self._hertz = mel.band_edges(front_end, mel.RUMBLE)[1 : bands + 1]
        orders = np.arange(1, 7)[:, None]
        self._ripples = np.cos(orders * np.linspace(0, np.pi, bands)) / np.sqrt(orders)

    def white_noise(self, frames: int) -> Floats:
        """Noise with a mean of 1 in every band, which fluctuates as real noise does."""
        start = self._rng.integers(len(self._white))
        return self._white.take(np.arange(start, start + frames), axis=0, mode="wrap")

    def noise(self, frames: int) -> Floats:
        """A noise floor of any colour, at times with mains hum, and with a mean of 1."""
        rng = self._rng
        slope = np.logspace(0, rng.uniform(-5, 2), self._bands, dtype=np.float32)
        power = normalised(self.white_noise(frames) * (self._equaliser(4.8) * slope))
        if rng.random() < 0.25:
            hum = self._hums[rng.integers(len(self._hums))]
            power += hum.take(np.arange(frames), axis=0, mode="wrap") * 10 ** rng.uniform(-1, 2)
        return normalised(power)

    def colour(self, power: Floats, *, shift: float = 1.5, decibels: float = 4.0) -> Floats:
        """Move the spectrum by up to `shift` bands, and pass it through a smooth equaliser."""
        # Whole bands, as interpolation would smooth the texture.
        bands = np.arange(self._bands) + round(shift * self._rng.triangular(-1, 0, 1))
        return power.take(bands, axis=1, mode="clip") * self._equaliser(decibels)

    def microphone(self, power: Floats) -> Floats:
        return power * microphone_gain(self._rng, self._hertz) ** 2

    def telephone(self, power: Floats) -> Floats:
        """What a sample rate of 8 kHz leaves of each band, with a window's leakage above."""
        kept = ((self._rng.uniform(4080, 4180) - self._hertz) / 440).clip(0, 1) ** 4
        return np.asarray(power * (kept + 3e-7), np.float32)

    def reverberate(self, power: Floats) -> Floats:
        room = Room.draw(self._rng)
        seconds = room.high_decay + (room.decay - room.high_decay) * room.lows(self._hertz)
        decay = 10 ** (-6 * self._period / seconds)  # of each band's power, in a frame
        tail = power.astype(np.float32)
        for delay in _DELAYS:
            tail[delay:] += tail[:-delay] * (decay**delay).round(12).astype(np.float32)
        tail -= power / 2  # it starts in the middle of a frame
        gain = room.wet / np.mean(1 / (1 - decay) - 0.5) * self._rng.lognormal(0, 0.3, self._bands)
        tail *= gain.astype(np.float32) * self.white_noise(len(power))
        return self.interfering([power, tail])

    def interfering(self, powers: list[Floats]) -> Floats:
        """The power of sounds heard together. A plain sum would be smoother than real sound is."""
        total, squares = sum(powers[1:], powers[0]), sum(power * power for power in powers)
        cross = np.sqrt(rectified(total * total - squares))
        return rectified(total + cross * (self.white_noise(len(total)) - 1))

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


def microphone_gain(rng: np.random.Generator, hertz: Floats) -> Floats:
    """An amplitude response: a tilt, broad and narrow resonances, and a roll-off at either end."""
    gain = ripple(rng, hertz, rng.uniform(0, 5), 1) * ripple(rng, hertz, rng.uniform(0, 2.5), 4)
    gain *= (hertz / 1000) ** rng.normal(0, 0.2)
    if rng.random() < 0.6:
        gain /= np.sqrt(1 + (log_uniform(rng, 40, 400) / hertz) ** (2 * rng.integers(1, 3)))
    if rng.random() < 0.5:
        gain /= np.sqrt(1 + (hertz / log_uniform(rng, 3500, 16_000)) ** (2 * rng.integers(1, 5)))
    return gain.astype(np.float32)


def ripple(rng: np.random.Generator, hertz: Floats, decibels: float, per_octave: int) -> Floats:
    """A random amplitude response with this deviation, and so many turns in each octave."""
    octaves = np.arange(3.5, 15, 1 / per_octave)
    curve = np.interp(np.log2(hertz), octaves, rng.normal(0, decibels, len(octaves)))
    return np.asarray(10 ** (curve / 20))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def normalised(power: Floats) -> Floats:
    """At a mean of 1. Silence stays silent."""
    return np.asarray(power / (power.mean() or np.float32(1)))


@cache
def _white_noise(front_end: FrontEnd, bands: int) -> Floats:
    samples = np.random.default_rng(0).standard_normal(3000 * front_end.hop, np.float32)
    power = np.exp(whole(catalogue.stream(front_end), samples)[3:-3, :bands])
    return np.asarray(power / power.mean(axis=0))


@cache
def _mains_hums(front_end: FrontEnd, bands: int) -> list[Floats]:
    """Of 50 and of 60 Hz, with up to eight harmonics."""
    rng, hums = np.random.default_rng(0), []
    seconds = np.arange(106 * front_end.hop, dtype=np.float32) / front_end.rate
    for hertz, count in product((50, 60), (1, 2, 3, 5, 8)):
        orders = np.arange(1, count + 1, dtype=np.float32)
        phases = (
            2 * np.pi * (hertz * orders[:, None] * seconds + rng.random((count, 1), np.float32))
        )
        samples = rng.uniform(0.2, 1, count) / orders @ np.sin(phases)
        hums.append(normalised(np.exp(whole(catalogue.stream(front_end), samples)[3:-3, :bands])))
    return hums
