"""Synthetic sounds of the kinds that real audio has too few of; simulated rooms and microphones."""

import numpy as np
from corpus import RATE
from scipy import fft, signal

from kcat.core.arrays import Floats
from kcat.corpora.signals import amplitude, at_level, frequencies
from kcat.systems.texture.training.augmentation import Room, log_uniform, microphone_gain, ripple

Generator = np.random.Generator


def motor(rng: Generator, length: int) -> Floats:
    hertz = log_uniform(rng, 20, 500)
    pitch = hertz * np.exp(
        log_uniform(rng, 0.001, 0.1) * _wander(rng, length, log_uniform(rng, 0.3, 5))
    )
    whine = _harmonics(
        rng, pitch, int(min(8000 / hertz, rng.integers(4, 120))), rng.uniform(0, 1.5)
    )
    turns = np.sin(2 * np.pi * hertz / rng.choice([1, 2, 4, 8]) * _seconds(length))
    rush = noise(rng, length) * (1 + rng.uniform(0, 0.8) * turns)
    return _filtered(whine * log_uniform(rng, 0.1, 3) + rush, ripple(rng, _hertz(length), 6, 2))


def wind(rng: Generator, length: int) -> Floats:
    """Coloured noise, from steady to gusty."""
    gusts = np.exp(rng.random() ** 2 * _wander(rng, length, log_uniform(rng, 0.3, 15)))
    return _filtered(noise(rng, length), ripple(rng, _hertz(length), rng.uniform(0, 6), 2)) * gusts


def chirps(rng: Generator, length: int) -> Floats:
    """Calls, whistles or beeps, repeated around one pitch."""
    samples, at = np.zeros(length, np.float32), int(rng.integers(RATE))
    hertz, seconds = log_uniform(rng, 200, 6000), log_uniform(rng, 0.04, 1.5)
    gliding, count = rng.random() < 0.6, max(1, min(int(rng.integers(1, 8)), int(14_000 / hertz)))
    while (size := min(length - at, int(seconds * log_uniform(rng, 0.7, 1.4) * RATE))) >= 100:
        age = np.linspace(0, 1, size, dtype=np.float32)
        glide = gliding * rng.uniform(0, 0.4) * _wander(rng, size, log_uniform(rng, 2, 60))
        shape = np.sin(np.pi * age).clip(0) ** 0.7 if gliding else np.exp(-rng.choice([0, 4]) * age)
        tone = _harmonics(rng, hertz * log_uniform(rng, 0.8, 1.25) * np.exp(glide), count, 2)
        samples[at : at + size] += tone * shape * log_uniform(rng, 0.4, 1)
        at += size + int(rng.exponential(seconds) * RATE)
    return samples


def taps(rng: Generator, length: int) -> Floats:
    return _impacts(rng, length, log_uniform(rng, 0.7, 8), longest=0.15)


def crackle(rng: Generator, length: int) -> Floats:
    """As of rain, fire or frying."""
    return _impacts(rng, length, log_uniform(rng, 10, 400), longest=0.02)


def noise(rng: Generator, length: int, decibels: float = 5) -> Floats:
    hertz = _hertz(length)
    gain = (hertz / 1000) ** rng.uniform(-1.3, 0.3) * ripple(rng, hertz, decibels, 1)
    return _filtered(rng.standard_normal(length, np.float32), gain)


def recorded(rng: Generator, samples: Floats, cutoff: float) -> Floats:
    """A sound through some room and microphone, over some noise floor, and up to `cutoff` Hz."""
    if rng.random() < 0.55:
        samples = signal.fftconvolve(samples, _room_response(rng))[: len(samples)]
    hertz = _hertz(len(samples))
    if rng.random() < 0.75:
        samples = _filtered(samples, microphone_gain(rng, hertz))
    floor = noise(rng, len(samples)) * amplitude(-rng.uniform(5, 45) if rng.random() < 0.8 else -80)
    heard = _filtered(
        at_level(samples, 0) + floor, np.clip((cutoff - hertz) / (0.08 * cutoff), 0, 1) ** 2
    )
    return at_level(heard, rng.uniform(-45, -20))


def _room_response(rng: Generator) -> Floats:
    """A direct path, a few early echoes, and a tail of noise whose highs decay sooner."""
    room = Room.draw(rng)
    seconds = _seconds(length := int(min(room.decay, 0.9) * RATE))
    white, lows = rng.standard_normal(length, np.float32), room.lows(_hertz(length))
    tail = sum(
        fft.irfft(fft.rfft(white, _size(length)) * share, _size(length))[:length]
        * np.exp(-6.9 * seconds / decay)
        for share, decay in ((lows, room.decay), (1 - lows, room.high_decay))
    )
    tail[: (delay := int(rng.uniform(0.001, 0.012) * RATE))] = 0
    tail[rng.integers(delay // 2, delay + RATE // 33, 8)] += rng.normal(0, 0.2, 8) * np.linalg.norm(
        tail
    )
    tail *= np.sqrt(room.wet) / np.linalg.norm(tail)
    tail[0] += 1
    return tail.astype(np.float32)


def _impacts(rng: Generator, length: int, rate: float, longest: float) -> Floats:
    """A few objects, each with a burst of noise and some ringing modes, struck at random."""
    samples = np.zeros(length, np.float32)
    for _ in range(rng.integers(1, 5)):
        decay = log_uniform(rng, 0.003, longest)
        age = _seconds(int(5 * decay * RATE))
        strike = noise(rng, len(age), 8) * np.exp(-age / (decay * log_uniform(rng, 0.1, 1)))
        for _ in range(rng.integers(7)):
            mode = np.sin(2 * np.pi * log_uniform(rng, 80, 8000) * age) * log_uniform(rng, 0.05, 2)
            strike += mode * np.exp(-age / (decay * log_uniform(rng, 0.3, 1)))
        pulses, count = np.zeros(length, np.float32), 1 + rng.poisson(rate * length / RATE / 2)
        pulses[rng.integers(length, size=count)] = rng.lognormal(0, 0.8, count)
        samples += signal.fftconvolve(pulses, at_level(strike, 0))[:length]
    return samples


def _harmonics(rng: Generator, pitch: Floats, count: int, slope: float) -> Floats:
    """A tone that follows a pitch in Hz, read from a table of one period."""
    weights = rng.lognormal(0, 0.8, count) * np.arange(1.0, count + 1) ** -slope
    period = fft.irfft(np.r_[0, weights * np.exp(2j * np.pi * rng.random(count))], 4096)
    phase = np.cumsum(pitch, dtype=np.float64) / RATE
    return at_level(period.astype(np.float32), 0)[(4096 * phase).astype(int) % 4096]


def _wander(rng: Generator, length: int, hertz: float) -> Floats:
    """A random curve that turns so many times a second."""
    knots = int(length / RATE * hertz) + 2
    curve = np.interp(np.linspace(0, knots - 1, length), range(knots), rng.standard_normal(knots))
    return curve.astype(np.float32)


def _filtered(samples: Floats, gain: Floats) -> Floats:
    """Through a gain at each of `_hertz`, and at an RMS of 1."""
    size = _size(len(samples))
    spectrum = fft.rfft(samples.astype(np.float32), size) * gain.astype(np.float32)
    return at_level(fft.irfft(spectrum, size)[: len(samples)], 0)


def _hertz(length: int) -> Floats:
    return frequencies(_size(length), RATE)


def _size(length: int) -> int:
    return fft.next_fast_len(length, real=True)


def _seconds(length: int) -> Floats:
    return np.arange(length, dtype=np.float32) / RATE
