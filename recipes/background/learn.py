"""Learn the built-in background. Usage: learn.py PACKAGES EVERYDAY WORK [ENCODER]"""

import logging
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpus import read_sources
from excerpts import LEAD, SHARES, World

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.stream import whole
from kcat.features import catalogue
from kcat.io import hdf5
from kcat.learn.ridge import Embedding
from kcat.systems.texture import background
from kcat.systems.texture.background import Background, Space
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features import bands, windows
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.settings import BANDWIDTHS, STEP
from kcat.systems.texture.training.stages import learn_scale

EXCERPTS = 8_000
PAIRS = 4_000
"""Excerpts with a second take, from which the embedding learns what differs within a source."""
COMPONENTS, DIMENSIONS = 600, 224
SOFTNESS = 3.0
"""Directions are shrunk only where they vary within a source by this many times the mean."""
ENCODER_SHARE = 0.5
"""The weight of an encoder's states in the distance between two windows."""
SAME_KIND = {"speech": 0.7, "music": 0.5}
"""A class is taken to be of a kind that has this share of its nearest windows. These two kinds
are so common that they are near to many sounds. The other families hold too many different sounds
for any class to stand for them."""
SAME_HOUSEHOLD_KIND = 0.12

Drawn = tuple[tuple[str, str], int, list[Floats]]
"""An `Excerpt` whose takes are log-mel frames."""

FRONT_END = bands.usual_front_end()
WIDE, NARROW = BANDWIDTHS[1:]


def draw_excerpts(packages: Path, everyday: Path) -> list[Drawn]:
    world = World(read_sources(packages, everyday))

    def draw(number: int) -> Drawn:
        *about, takes = world.excerpt(np.random.default_rng(number), 2 if number < PAIRS else 1)
        return *about, [whole(catalogue.stream(FRONT_END), t).astype(np.float16) for t in takes]

    return jobs.each(draw, range(EXCERPTS), "Drawing excerpts")


def pick_windows(power: Floats, rng: np.random.Generator) -> list[tuple[int, int]]:
    """A long window anywhere, a shorter one at an onset, and one of any length anywhere."""
    first, steps = int(LEAD / FRONT_END.period) // STEP, len(power) // STEP
    clear = [at for at in windows.onsets(power, STEP).tolist() if first <= at < steps - 12][:4]
    onset = rng.choice(clear) if clear else first
    lengths = rng.choice([2, 3, 3, 4, 5, 5, 6, 8, 10, 12]), rng.choice([3, 5, 8, 12, 17, 24, 24])
    starts = rng.integers(first, steps - windows.LONGEST, 2)
    spans = (starts[0], windows.LONGEST), (onset, lengths[0]), (starts[1], lengths[1])
    return [windows.window_until(start, start + length) for start, length in spans]


def learn_space(takes: list[list[Floats]], bandwidth: float, encoder: Pretrained | None) -> Space:
    filters = Filters(FRONT_END, (), (), bands.band_map(FRONT_END, bandwidth), encoder, bandwidth)
    powers = [filters.event_power(frames[0][:576].astype(np.float32)) for frames in takes[:400]]
    features = learn_scale(filters, powers, STEP, seed=0)

    def vectors(number: int) -> Floats:
        """Shape (takes, windows, values). Every take has windows of the same lengths."""
        found = []
        for log_mel in takes[number]:
            power = filters.event_power(log_mel.astype(np.float32))
            rows = whole(filters.step_stream(features, batch=8), power)
            picked = pick_windows(power, np.random.default_rng(number))
            found.append([windows.pooled(rows[start:stop]) for start, stop in picked])
        return np.array(found, np.float16)

    described = jobs.each(vectors, range(len(takes)), "Describing windows")
    rows = np.concatenate([of_takes[0] for of_takes in described], dtype=np.float32)
    again = np.concatenate([of_takes[1] for of_takes in described[:PAIRS]], dtype=np.float32)
    encoded = 0 if features.reduction is None else features.reduction.shape[1]
    embedding = discriminant(rows, again, encoded)
    quantised = background.quantised(embedding(rows))
    return Space(features, embedding, quantised, bandwidth, encoder.digest if encoder else "")


def discriminant(rows: Floats, again: Floats, encoded: int) -> Embedding:
    """The directions that differ most between sources, and least between takes of one."""
    plain = rows.shape[1] // 3 - encoded
    families = [[size] for size in (plain, encoded) * 3 if size]
    shares = [1 - ENCODER_SHARE, ENCODER_SHARE] * 3 if encoded else [1.0] * 3
    principal = Embedding.fit(rows, families, shares, COMPONENTS, np.random.default_rng(0))
    points = principal(rows)
    within = np.cov((points[: len(again)] - principal(again)).T) / 2
    variances, axes = np.linalg.eigh(within)
    white = axes / np.sqrt(variances + SOFTNESS * variances.mean())
    between = np.linalg.eigh(white.T @ (np.cov(points.T) - within) @ white)[1]
    projection = white @ between[:, ::-1][:, :DIMENSIONS]
    projection /= np.sqrt(2 * (points @ projection).var(axis=0).sum())
    return replace(principal, basis=(principal.basis @ projection).astype(np.float16))


def main(packages: Path, everyday: Path, work: Path, *encoders: Path) -> None:
    def kept(name: str, make):
        """Each step's result stays in `work`, so that a rerun resumes."""
        if not (path := work / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())

    jobs.use(None)
    drawn = kept("excerpts", lambda: draw_excerpts(packages, everyday))
    kinds, sources, takes = zip(*drawn, strict=True)
    spaces = [
        kept("wide", lambda: learn_space(takes, WIDE, None)),
        kept("narrow", lambda: learn_space(takes, NARROW, None)),
    ]
    for name in encoders:
        encoder = Pretrained.named(str(name)).loaded()
        spaces.append(kept(encoder.digest, lambda: learn_space(takes, WIDE, encoder)))  # noqa: B023
    names, numbers = np.unique(kinds, return_inverse=True)
    made_anew = max(sources) + 1 + np.arange(len(sources))
    learned = Background(
        tuple(spaces),
        np.arange(len(takes), dtype=np.int16).repeat(len(spaces[0].vectors) // len(takes)),
        np.where(np.array(sources) < 0, made_anew, sources).astype(np.int16),
        numbers.astype(np.int8),
        tuple(names.tolist()),
        np.array([SAME_KIND.get(k, np.inf) if k in SHARES else SAME_HOUSEHOLD_KIND for k in names]),
    )
    hdf5.save(background.FILE, background.KIND, learned)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # games ship many files with a wrong length in their header
    main(*map(Path, sys.argv[1:]))
