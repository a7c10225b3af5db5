"""Synthetic scenes: five kinds of noise, each with its own spectrum and its own course in time.

A scene varies its metaclass's recipe, and a recording varies its scene's. The names are only
labels: a synthetic street does not sound like a street.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from kcat import jobs
from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.corpus import Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.corpora.signals import amplitude, band, colouring, frequencies
from kcat.corpora.synthetic import clip, clip_name, synthesising
from kcat.io.audio import write_audio
from kcat.io.tables import write_dictionary, write_labels

# Decibels of rumble, hiss, passing things, voices and clatter; then the scenes.
_METACLASSES = {
    "outdoors": ((-4, -12, 0, -16, -18), "street road nature building-site market fair"),
    "vehicles": ((0, -14, -12, -18, -22), "car bus train subway"),
    "public": ((-10, -12, -20, 0, -6), "restaurant pub supermarket foyer"),
    "quiet": ((-16, -16, -26, -14, -16), "office library lecture meeting"),
    "home": ((-14, -8, -22, -14, -4), "kitchen bathroom living-room workshop"),
    "reverberant": ((-6, -10, -8, -4, -14), "station church hall platform"),
}
_CENTRES = np.array([90, 4000, 900, 600, 2500])  # Hz
_OCTAVES = (0.8, 1.2, 1.0, 0.7, 0.6)
_PACES = np.array([0.2, 0.3, 0.4, 6.0, 1.5])  # changes, or strikes, a second
_DEPTHS = (1.5, 1.5, 7.0, 7.0)  # dB by which all but the clatter wander
_FRAME = 0.04
_BLOCK = 128  # frames

# Two scenes of each metaclass in turn, so that a small corpus has both near and far classes.
SCENES = tuple(
    (scene, metaclass)
    for start in (0, 2, 4)
    for metaclass, (_, scenes) in _METACLASSES.items()
    for scene in scenes.split()[start : start + 2]
)


def synthesise_scenes(
    folder: Path,
    *,
    classes: int = 8,
    recordings: int = 48,
    seconds: float = 15,
    rate: int = 44_100,
    seed: int = 0,
) -> None:
    """Write recordings, shared evenly among the classes, `labels.tsv` and two dictionaries."""
    limits.check("the number of classes", classes, len(SCENES))
    if recordings < classes:
        raise KcatError(f"{recordings} recordings are too few for {classes} classes")

    def record(staging: Path, number: int) -> Span:
        take, index = divmod(number, classes)
        span = clip(staging, SCENES[index][0], take + 1)
        scene, place = default_rng([seed, index]), default_rng([seed, index, take + 1])
        blocks = _blocks(SCENES[index][1], scene, place, round(seconds * rate), rate)
        write_audio(span.path, blocks, rate)
        return span

    what = f"{recordings} recordings of {seconds:g} s in {classes} scenes"
    files = [clip_name(SCENES[n % classes][0], n // classes + 1) for n in range(recordings)]
    files += ["dictionaries/metaclasses.tsv", "dictionaries/indoors.tsv"]
    with synthesising(folder, what, files) as staging:
        spans = jobs.run(lambda n: record(staging, n), range(recordings), "Synthesising")
        names, metaclasses = zip(*sorted(SCENES[:classes]), strict=True)
        indoors = tuple(m if m in ("outdoors", "vehicles") else "indoors" for m in metaclasses)
        for name, labels in (("metaclasses", metaclasses), ("indoors", indoors)):
            dictionary = Dictionary(names, labels, (0.0,) * classes)
            write_dictionary(staging / "dictionaries" / f"{name}.tsv", dictionary)
        write_labels(staging / "labels.tsv", Corpus(tuple(spans)))


def _blocks(
    metaclass: str, scene: Generator, place: Generator, length: int, rate: int
) -> Iterator[Floats]:
    """Overlap-add of random spectra, whose power is the sum of the sources' in each frame."""
    hop = 1 << round(np.log2(_FRAME * rate / 2))
    frames = -(-length // hop) + 1
    levels = _METACLASSES[metaclass][0] + scene.normal(0, 4, 5) + place.normal(0, 2.5, 5)
    centres = _CENTRES * 2 ** (scene.normal(0, 0.45, 5) + place.normal(0, 0.25, 5))
    paces = _PACES * 2 ** (scene.normal(0, 0.6, 5) + place.normal(0, 0.3, 5))

    hertz = frequencies(2 * hop, rate)
    gains = np.array([band(hertz, *shape) for shape in zip(centres, _OCTAVES, strict=True)])
    spectra = (gains * colouring(place, hertz, 2)) ** 2 / hertz
    spectra *= (10 ** (levels / 10) / spectra.sum(axis=1))[:, None]
    powers = _courses(place, paces, np.arange(frames) * hop / rate)
    # Uniform parts of variance 1/12 give samples of variance sum(power) / (12 hop²).
    loudest = (powers @ spectra.sum(axis=1)).max()
    spectra *= 12 * (hop * amplitude(place.uniform(-28, -20))) ** 2 / loudest

    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    last = _frames(place, powers[:1], spectra) * window
    for start in range(0, frames - 1, _BLOCK):
        new = _frames(place, powers[start + 1 : start + 1 + _BLOCK], spectra) * window
        block = new[:, :hop] + np.concatenate([last[-1:, hop:], new[:-1, hop:]])
        yield block.ravel()[: length - start * hop]
        last = new


def _frames(rng: Generator, powers: Floats, spectra: Floats) -> Floats:
    parts = rng.random((len(powers), 2 * spectra.shape[1]), np.float32) - np.float32(0.5)
    return np.fft.irfft(parts.view(np.complex64) * np.sqrt(powers @ spectra, dtype=np.float32))


def _courses(rng: Generator, paces: Floats, times: Floats) -> Floats:
    """The relative power of each source in each frame, shape (frames, sources)."""
    courses = []
    for pace, depth in zip(paces[:-1], _DEPTHS, strict=True):
        knots = rng.normal(0, depth, int(times[-1] * pace) + 2).clip(-2 * depth, 2 * depth)
        courses.append(10 ** (np.interp(times * pace, np.arange(len(knots)), knots) / 10))
    strikes = (rng.random(len(times)) < paces[-1] * times[1]) * rng.uniform(2, 12, len(times))
    courses.append(np.convolve(strikes, 0.4 ** np.arange(8))[: len(times)])
    return np.column_stack(courses)
