"""Random excerpts of the world: real or synthetic, alone or mixed, at any speed, in any room."""

from typing import NamedTuple

import numpy as np
import soxr
import synthesis
from corpus import HOUSEHOLD, RATE, Source

from kcat.core.arrays import Floats
from kcat.corpora.signals import amplitude, at_level
from kcat.systems.texture.background import SECONDS
from kcat.systems.texture.training.augmentation import log_uniform

LEAD = 1.0
"""Seconds before an excerpt, in which the features' context settles."""
_LENGTH = round((LEAD + SECONDS) * RATE)
_CROWD = "crowds"
_SYNTHETIC = {
    "motors": synthesis.motor,
    "wind": synthesis.wind,
    "chirps": synthesis.chirps,
    "taps": synthesis.taps,
    "crackle": synthesis.crackle,
}
SHARES = {"speech": 15, _CROWD: 5, "music": 12, "animals": 8, "ambience": 15, "clatter": 13}
SHARES |= {HOUSEHOLD: 17, "motors": 4, "wind": 3, "chirps": 3, "taps": 2.5, "crackle": 2.5}
"""The percentage of excerpts from each family."""
_MIXED, _NARROW = 0.3, 0.2
"""The shares of excerpts with a second, fainter sound, and with the bandwidth of a telephone."""


class Excerpt(NamedTuple):
    kinds: tuple[str, str]
    """Of the main sound and of a fainter one, or twice of the only one."""
    source: int
    """Its index among the sources, or -1 for a sound that is made anew each time."""
    takes: list[Floats]
    """The same source at different moments, each through another room and microphone."""


class World:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        lengths = np.array([min(len(source.samples) / RATE, 60) for source in sources])
        families = np.array([source.family for source in sources])
        # A long recording is drawn more often than a short one, but not in proportion.
        self._weights = {name: (families == name) * lengths**0.6 for name in set(families)}

    def excerpt(self, rng: np.random.Generator, takes: int) -> Excerpt:
        kind, source, sounds = self._sound(rng, takes)
        fainter = kind
        if rng.random() < _MIXED:
            gain = amplitude(-rng.uniform(3, 20))
            fainter, _, others = self._sound(rng, takes)
            sounds = [sound + gain * other for sound, other in zip(sounds, others, strict=True)]
        cutoff = 4_000 if rng.random() < _NARROW else RATE if rng.random() < 0.6 else 8_000
        recorded = [synthesis.recorded(rng, sound, cutoff) for sound in sounds]
        return Excerpt((kind, fainter), source, recorded)

    def _sound(self, rng: np.random.Generator, takes: int) -> tuple[str, int, list[Floats]]:
        family = str(rng.choice(list(SHARES), p=np.array(list(SHARES.values())) / 100))
        if family in _SYNTHETIC:
            samples = at_level(_SYNTHETIC[family](rng, takes * _LENGTH), 0)
            return family, -1, np.split(samples, takes)
        if family == _CROWD:
            voices = [self._draw(rng, "speech") for _ in range(int(log_uniform(rng, 2, 20)))]
            talk = (
                sum(self._cut(rng, v, 1) * log_uniform(rng, 0.3, 1) for v in voices)
                for _ in range(takes)
            )
            return "speech", -1, [at_level(samples, 0) for samples in talk]
        source = self._draw(rng, family)
        speed = (
            1 if rng.random() < 0.4 else np.exp(rng.normal(0, 0.1 if family == "speech" else 0.22))
        )
        cuts = [self._cut(rng, source, float(speed)) for _ in range(takes)]
        return self._sources[source].kind, source, cuts

    def _draw(self, rng: np.random.Generator, family: str) -> int:
        return int(
            rng.choice(len(self._sources), p=self._weights[family] / self._weights[family].sum())
        )

    def _cut(self, rng: np.random.Generator, source: int, speed: float) -> Floats:
        """A part of a long recording, or a short one a few times over."""
        samples, length = self._sources[source].samples, int(_LENGTH * speed) + 8
        if len(samples) >= length:
            cut = samples[rng.integers(len(samples) - length + 1) :][:length].astype(np.float32)
        else:
            cut, at = np.zeros(length, np.float32), int(rng.uniform(0.5, 2) * RATE * speed)
            while at < length:
                cut[at : at + len(samples)] += samples[: length - at].astype(
                    np.float32
                ) * log_uniform(rng, 0.5, 1)
                at += len(samples) + int(rng.exponential(1.0) * RATE)
        return at_level(cut if speed == 1 else soxr.resample(cut, RATE * speed, RATE, "LQ"), 0)[
            :_LENGTH
        ]
