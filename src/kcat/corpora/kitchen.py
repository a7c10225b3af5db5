"""A synthetic kitchen. Each home has its own objects, room, microphone and noise."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.random import Generator, default_rng

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.corpora.signals import at_level, band, colouring, convolve, filtered, pink_noise
from kcat.corpora.synthetic import clip, clip_name, synthesising
from kcat.io.audio import write_audio
from kcat.io.tables import write_dictionary, write_labels

RATE = 44_100
HOMES = 10
TAKES = 2
_LEVEL, _NOISE = -28, -46  # dB of full scale

Sound: TypeAlias = Callable[[Generator, Generator, Floats], Floats]
"""Samples at given times, from the random choices that make an object and those of one take."""


def _near(rng: Generator, value: float, octaves: float = 0.25) -> float:
    return float(value * 2 ** rng.normal(0, octaves))


def _hiss(take: Generator, time: Floats, centre: float, octaves: float) -> Floats:
    white = take.standard_normal(len(time), np.float32)
    return at_level(filtered(white, RATE, lambda hertz: band(hertz, centre, octaves)), 0)


def _swell(time: Floats, seconds: float) -> Floats:
    envelope: Floats = np.clip(np.minimum(time, time[-1] - time) / seconds, 0, 1)
    return envelope


def _impacts(
    thing: Generator, take: Generator, time: Floats, *, pitch: float, ring: float, every: float
) -> Floats:
    """An object with a few decaying modes, struck again and again."""
    modes = _near(thing, pitch) * np.cumprod([1, *thing.uniform(1.2, 1.7, 4)])
    ring, every = _near(thing, ring, 0.4), _near(take, every)
    short = time[time < 6 * ring]
    strike = 0.5 * _hiss(take, short, modes[2], 1) * np.exp(-short / 0.006)
    for order, hertz in enumerate(modes[modes < RATE / 2]):
        decay = np.exp(-short * (1 + order / 3) / ring)
        strike += take.uniform(0.3, 1) * decay * np.sin(2 * np.pi * float(hertz) * short)
    hits = np.zeros_like(time)
    onsets = np.cumsum([0, *take.uniform(0.7 * every, 1.3 * every, 40)])
    onsets = onsets[onsets < 0.8 * time[-1]]
    hits[(onsets * RATE).astype(int)] = take.uniform(0.4, 1, len(onsets))
    return convolve(hits, strike)[: len(time)]


def _motor(
    thing: Generator, take: Generator, time: Floats, *, pitch: float, body: float, air: float
) -> Floats:
    """A buzz that spins up, heard through a resonant body, and the air that it moves."""
    speed = _near(thing, pitch) * _near(take, 1, 0.05) * (1 - 0.5 * np.exp(-time / 0.1))
    body = _near(thing, body, 0.5)
    buzz = filtered(np.cumsum(speed / RATE) % 1 - 0.5, RATE, lambda hertz: band(hertz, body, 0.7))
    motor: Floats = at_level(buzz, 0) + _near(thing, air) * _hiss(take, time, body, 1)
    return motor * _swell(time, 0.05)


def _beeps(
    thing: Generator, take: Generator, time: Floats, *, pitch: float, every: float
) -> Floats:
    phase = 2 * np.pi * _near(thing, pitch) * time
    gate = np.clip(20 * np.sin(2 * np.pi * time / _near(thing, every)), 0, 1)
    tone = np.sin(phase) + thing.uniform(0, 0.4) * np.sin(3 * phase)
    beeps: Floats = tone * gate * _swell(time, 0.005)
    return beeps


def _water(
    thing: Generator, take: Generator, time: Floats, *, pitch: float, bubbles: int, rush: float
) -> Floats:
    """Bubbles, so many a second, each a short rising tone, over the hiss of the flow."""
    pitch, short = _near(thing, pitch, 0.4), time[: RATE // 25]
    water = _near(thing, rush, 0.5) * _hiss(take, time, 2 * pitch, 1)
    for start in take.integers(len(time) - len(short), size=1 + int(bubbles * time[-1])):
        hertz = _near(take, pitch, 0.5)
        bubble = np.sin(2 * np.pi * hertz * short * (1 + 4 * short)) * np.exp(-short / 0.008)
        water[start : start + len(short)] += take.uniform(0.3, 1) * bubble
    return water * _swell(time, 0.02)


def _nothing(thing: Generator, take: Generator, time: Floats) -> Floats:
    return np.zeros_like(time)


_VARIANTS: dict[str, tuple[str, Sound]] = {
    "beep-oven": ("beep", partial(_beeps, pitch=1900, every=0.5)),
    "beep-timer": ("beep", partial(_beeps, pitch=3400, every=0.16)),
    "blender": ("blender", partial(_motor, pitch=260, body=2200, air=0.7)),
    "boiling": ("boiling", partial(_water, pitch=550, bubbles=60, rush=0.08)),
    "chopping": ("chopping", partial(_impacts, pitch=380, ring=0.015, every=0.2)),
    "cupboard": ("cupboard", partial(_impacts, pitch=150, ring=0.05, every=0.6)),
    "cutlery": ("cutlery", partial(_impacts, pitch=3000, ring=0.05, every=0.1)),
    "dishes-glass": ("dishes", partial(_impacts, pitch=2100, ring=0.16, every=0.5)),
    "dishes-plate": ("dishes", partial(_impacts, pitch=1000, ring=0.05, every=0.25)),
    "frying": ("frying", partial(_water, pitch=3000, bubbles=120, rush=0.12)),
    "microwave": ("microwave", partial(_motor, pitch=100, body=600, air=0.5)),
    OTHERS: (OTHERS, _nothing),
    "water-pour": ("water", partial(_water, pitch=1000, bubbles=150, rush=0.15)),
    "water-tap": ("water", partial(_water, pitch=1800, bubbles=80, rush=0.5)),
}


def synthesise_kitchen(folder: Path, *, seed: int = 0) -> None:
    """Write clips, `labels.tsv` with each home as a group, `dict.tsv` and `background.wav`."""
    what = f"{HOMES * TAKES * len(_VARIANTS)} clips of kitchen sounds from {HOMES} imagined homes"
    clips = [clip_name(variant, n + 1) for variant in _VARIANTS for n in range(HOMES * TAKES)]
    with synthesising(folder, what, ["dict.tsv", "background.wav", *clips]) as staging:
        homes = jobs.run(lambda home: _record(staging, home, seed), range(HOMES), "Synthesising")
        rng = default_rng([seed, HOMES])
        background = at_level(_noise(rng, rng, 20 * RATE), _NOISE)
        write_audio(staging / "background.wav", [background], RATE)
        labels = tuple(label for label, _ in _VARIANTS.values())
        write_dictionary(
            staging / "dict.tsv", Dictionary(tuple(_VARIANTS), labels, (0.0,) * len(labels))
        )
        write_labels(staging / "labels.tsv", Corpus(tuple(s for home in homes for s in home)))


def _noise(home: Generator, take: Generator, length: int) -> Floats:
    """Room noise and the hum of the mains."""
    hum: Floats = np.sin(2 * np.pi * home.choice([100, 120]) / RATE * np.arange(length))
    return at_level(pink_noise(take, length, RATE), 0) + home.uniform(0, 0.7) * hum


def _record(folder: Path, home: int, seed: int) -> list[Span]:
    spans = []
    for index, (variant, (_, sound)) in enumerate(_VARIANTS.items()):
        for number in range(home * TAKES, (home + 1) * TAKES):
            keys = [seed, home], [seed, home, index + 1], [seed, home, index + 1, number + 1]
            spans.append(clip(folder, variant, number + 1, f"home{home + 1:02}"))
            write_audio(spans[-1].path, [_take(sound, *map(default_rng, keys))], RATE)
    return spans


def _take(sound: Sound, home: Generator, thing: Generator, take: Generator) -> Floats:
    dry = sound(thing, take, np.arange(int(take.uniform(0.6, 1.2) * RATE), dtype=np.float32) / RATE)
    echoes = home.standard_normal(RATE // 5) * np.exp(-np.linspace(0, 7, RATE // 5))
    room = np.concatenate([[1], home.uniform(0.005, 0.04) * echoes]).astype(np.float32)
    wet = np.pad(convolve(dry, room), (int(take.integers(RATE // 20)), 0))
    noise = at_level(_noise(home, take, len(wet)), _NOISE + home.uniform(-4, 4))
    heard: Floats = at_level(wet, _LEVEL + take.uniform(-6, 6)) + noise
    heard = filtered(heard, RATE, lambda hertz: colouring(home, hertz, 2.5))
    return heard * min(1, 0.9 / float(np.abs(heard).max()))
