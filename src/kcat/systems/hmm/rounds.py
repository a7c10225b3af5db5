"""Viterbi training of one variant, which streams its frames from the archive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.data.example import FrameRange
from kcat.data.examples import Examples
from kcat.learn.gmm import Statistics, expand
from kcat.search.align import align
from kcat.systems.hmm.initial import transitions_from
from kcat.systems.hmm.model import Hmm

_BATCH = 50_000
"""Frames in one alignment."""
_KEPT = 8_000_000
"""A variant with no more values than this is read once, not in every round."""


class Frames:
    """A variant's frames in batches, each `expand`ed, with the lengths of its examples."""

    def __init__(self, examples: Examples, parts: Sequence[FrameRange]) -> None:
        self._examples, self._parts = examples, parts
        self.count = sum(part.length for part in parts)
        small = self.count * examples.read(parts[0]).shape[1] <= _KEPT
        self._kept = list(self._read()) if small else None

    def __iter__(self) -> Iterator[tuple[Floats, Ints]]:
        return iter(self._kept or self._read())

    def _read(self) -> Iterator[tuple[Floats, Ints]]:
        batch = np.cumsum([part.length for part in self._parts]) // _BATCH
        for _, indices in groupby(range(len(batch)), batch.item):
            blocks = [self._examples.read(self._parts[at]) for at in indices]
            yield expand(np.concatenate(blocks)), np.array([len(block) for block in blocks])


def train_rounds(hmm: Hmm, frames: Frames, rounds: int) -> tuple[Hmm, list[float]]:
    """The trained HMM, and the log-likelihood of its frames before each round."""
    history = []
    for _ in range(rounds):
        statistics, counts, log_likelihood = accumulate(hmm, frames)
        history.append(log_likelihood)
        hmm = replace(
            hmm,
            mixtures=hmm.mixtures.update(statistics, hmm.variance_floor),
            transitions=transitions_from(counts, hmm.topology),
        )
    return hmm, history


def accumulate(hmm: Hmm, frames: Frames) -> tuple[Statistics, Ints, float]:
    """Along the best paths: the Gaussians' statistics, how often each arc is taken, the score."""
    size = hmm.topology.states + 1
    statistics, counts = Statistics(np.zeros(1), 0.0), np.zeros(size * size, int)
    for expanded, lengths in frames:
        if size == 2:
            statistics += hmm.mixtures.accumulate(expanded)
            counts += [lengths.sum() - len(lengths), len(lengths), len(lengths), 0]
        else:
            states = align(hmm.mixtures.score(expanded), lengths, hmm.transitions)
            statistics += hmm.mixtures.accumulate(expanded, states)
            path = np.insert(states, [0, *np.cumsum(lengths)], size - 1)
            counts += np.bincount(path[:-1] * size + path[1:], minlength=size * size)
    taken = counts > 0
    moves = float(counts[taken] @ hmm.transitions.ravel()[taken])
    return statistics, counts.reshape(size, size), statistics.log_likelihood + moves
