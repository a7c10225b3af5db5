"""Scoring every moment of some audio by how like a class's examples it is.

Vectors are compared by their cosine, once the directions in which that audio varies most are
shrunk. Each match then leans on the matches that are nearest to it (Zhou et al. 2003, "Ranking on
data manifolds"), so that the same sound gets much the same score each time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import OTHERS
from kcat.data.example import FrameRange
from kcat.data.examples import Examples, seeded
from kcat.io.archive import Archive
from kcat.systems.texture.similarity.describers import Describer, describer_for
from kcat.systems.texture.training.mixtures import events_in

_EXAMPLES, _LONGEST = 40, 1_000
"""The most examples of a class that are used, and the most frames of each."""
_CHUNK = 6_000
"""Frames that are described at once."""
_SAMPLES, _SAMPLE_FRAMES, _SAMPLE_ROWS = 40, 1_000, 2_400
"""The pieces of the audio from which its usual variation is learned, and the most vectors."""
_SOFTNESS, _RANK = 10.0, 160
_NEIGHBOURS, _ROUNDS = 10, 50
_SHARPNESS, _OWN_WEIGHT = 6, 0.1
"""A neighbour weighs its cosine to this power, and a match's own score weighs so much."""
_GRAPH = 2_000
"""Matches that lean on each other. More are dealt into several graphs, so time stays linear."""
_LONE = 0.7
"""What a second take is taken to score, where there is only one example."""


class Matches(NamedTuple):
    """The places that are most like one class, in the order of the audio."""

    ranges: Ints
    """Each one's recording, first frame and the frame after its last, shape (matches, 3)."""
    cores: Ints
    """The same for its best part."""
    scores: Floats
    """1 for the very sound of every example, and near 0 for one that has nothing in common."""
    usual: float
    """What an example scores against the others."""


@dataclass(frozen=True, eq=False)
class _Metric:
    mean: Floats
    basis: Floats

    @classmethod
    def fit(cls, rows: Floats, examples: Floats) -> "_Metric":
        """From vectors of the searched audio. The examples' own directions are kept too."""
        from scipy.linalg import eigh

        mean = rows.mean(axis=0)
        sample = np.concatenate([rows, examples[:: len(examples) // 100 + 1]]) - mean
        covariance, width = sample.T @ sample / len(sample), len(mean)
        variances, axes = eigh(covariance, subset_by_index=(max(0, width - _RANK), width - 1))
        softness = _SOFTNESS * np.trace(covariance) / width + 1e-12
        return cls(mean, np.asarray(axes / np.sqrt(variances.clip(0) + softness), np.float32))

    def __call__(self, vectors: Floats) -> Floats:
        return _unit(vectors @ self.basis - self.mean @ self.basis)


class _Query:
    """One class's examples, each with a unit vector for each of its stretches."""

    def __init__(self, examples: Sequence[Floats]) -> None:
        self._examples, self._all = examples, np.concatenate(examples)
        self._centre = _unit(np.mean([_unit(rows.mean(axis=0)) for rows in examples], axis=0))

    def score(self, vectors: Floats) -> Floats:
        """The mean of the likeness to all examples, and of that to the nearest."""
        return np.asarray((vectors @ self._centre + (vectors @ self._all.T).max(axis=1)) / 2)

    def usual(self) -> float:
        examples = list(self._examples)
        if len(examples) == 1:
            return _LONE
        others = (_Query(examples[:at] + examples[at + 1 :]) for at in range(len(examples)))
        return float(np.median([q.score(e).max() for q, e in zip(others, examples, strict=True)]))


def find_matches(
    examples: Examples,
    archive: Archive,
    ranges: Sequence[FrameRange],
    bandwidth: float,
    *,
    least: float = 0.0,
    most: int | None = None,
) -> dict[str, Matches]:
    """For each class, at `most` so many matches in some ranges of an archive.

    Those that score under `least` times as much as a usual example are left out.
    """
    groups: dict[Describer, dict[str, list[FrameRange]]] = {}
    for label, sounds in _sounds(examples):
        length = float(np.median([sound.length for sound in sounds]))
        describer = describer_for(length, archive.front_end, bandwidth)
        groups.setdefault(describer, {})[label] = sounds
    chunks = [chunk for frames in ranges for chunk in frames.pieces(_CHUNK)]

    def prepare(describer: Describer) -> tuple[Floats, Floats, list[list[Floats]]]:
        described = [
            [describer.example(examples.archive, sound) for sound in sounds]
            for sounds in groups[describer].values()
        ]
        own = np.concatenate([rows for of_class in described for rows in of_class])
        metric = _Metric.fit(_sample(describer, archive, ranges), own)
        return metric.mean, metric.basis, [list(map(metric, of_class)) for of_class in described]

    prepared = jobs.run(prepare, list(groups), "Describing the examples")
    metrics = [_Metric(mean, basis) for mean, basis, _ in prepared]
    queries = [[_Query(of_class) for of_class in described] for *_, described in prepared]
    usuals = [[query.usual() for query in group] for group in queries]

    def scan(chunk: FrameRange) -> list[tuple[Ints, Floats, Floats]]:
        found = []
        for describer, metric, group, usual in zip(groups, metrics, queries, usuals, strict=True):
            described = describer.describe(archive, chunk)
            vectors = metric(described.vectors)
            for query, typical in zip(group, usual, strict=True):
                scores = query.score(vectors)
                tops, borders = describer.peaks(scores, described, max(0.0, least * typical))
                where = np.column_stack(
                    [np.full(len(tops), chunk.recording), borders, described.spans[tops]]
                )
                found.append((where, scores[tops], vectors[tops].astype(np.float16)))
        return found

    matches, scanned = {}, jobs.each(scan, chunks, "Searching")
    labels = [label for group in groups.values() for label in group]
    for at, (label, usual) in enumerate(zip(labels, np.concatenate(usuals), strict=True)):
        where, scores, vectors = map(np.concatenate, zip(*(s[at] for s in scanned), strict=True))
        kept = np.sort(np.argsort(-scores, kind="stable")[:most])
        where, scores = where[kept], _leaning(scores[kept], vectors[kept])
        where[:, 1:] = where[:, 1:].clip(0, archive.lengths[where[:, :1]])
        order = np.lexsort((where[:, 1], where[:, 0]))
        matches[label] = Matches(
            where[order, :3], where[order][:, [0, 3, 4]], scores[order], float(usual)
        )
    return dict(sorted(matches.items()))


def _sounds(examples: Examples) -> Iterator[tuple[str, list[FrameRange]]]:
    """For each class, the longest event in each of some examples."""
    for label, items in examples.by_variant.items():
        if label != OTHERS:
            drawn = np.sort(seeded(0, label).permutation(len(items))[:_EXAMPLES])
            longest = (max(events_in(items[at]), key=lambda event: event.length) for at in drawn)
            yield label, [next(event.pieces(_LONGEST)) for event in longest]


def _sample(describer: Describer, archive: Archive, ranges: Sequence[FrameRange]) -> Floats:
    pieces = [piece for frames in ranges for piece in frames.pieces(_SAMPLE_FRAMES)]
    drawn = pieces[:: -(-len(pieces) // _SAMPLES)]
    each = -(-_SAMPLE_ROWS // len(drawn))
    described = (describer.describe(archive, piece).vectors for piece in drawn)
    return np.concatenate([rows[:: -(-len(rows) // each)].copy() for rows in described])


def _leaning(scores: Floats, vectors: Floats) -> Floats:
    """Each score, drawn towards those of its nearest matches. One with none near keeps its own."""
    result, graphs = scores.copy(), -(-len(scores) // _GRAPH)
    for members in (slice(at, None, graphs) for at in range(graphs)):
        own, points = scores[members], vectors[members].astype(np.float32)
        if len(own) <= _NEIGHBOURS:
            continue
        cosines = points @ points.T
        np.fill_diagonal(cosines, -1)
        nearest = np.argpartition(-cosines, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        weights = np.take_along_axis(cosines, nearest, axis=1).clip(0) ** _SHARPNESS
        weights /= weights.sum(axis=1, keepdims=True) + _OWN_WEIGHT
        kept, leaned = own * (1 - weights.sum(axis=1)), own
        for _ in range(_ROUNDS):
            leaned = kept + np.vecdot(weights, leaned[nearest])
        result[members] = leaned
    return result


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
