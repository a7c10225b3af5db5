"""Forced alignment: the best state for each frame of many examples, in one search."""

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.search.graph import START, Unit, compile_graph, one_state
from kcat.search.viterbi import Viterbi


def align(scores: Floats, lengths: Ints, transitions: Floats) -> Ints:
    """`scores`, shape (frames, states), holds the examples one after another.

    Each state is a unit of its own, so that the path names it. One more unit parts the examples:
    it alone can explain the frame that is put after each.
    """
    states = scores.shape[1]
    junctions = [*range(1, states + 1), START]
    units = [
        Unit(
            [state],
            np.array([[transitions[state, state], 0.0], [0.0, -np.inf]]),
            {junctions[at]: weight for at, weight in enumerate(into) if at != state},
            junctions[state],
        )
        for state, into in enumerate(transitions.T[:-1])
    ]
    leaving = dict(zip(junctions, transitions[:-1, -1], strict=False))
    units.append(Unit([states], one_state(), leaving))

    gaps = np.zeros(len(scores) + len(lengths), bool)
    gaps[np.cumsum(lengths + 1) - 1] = True
    parted = np.full((len(gaps), states + 1), -np.inf, np.float32)
    parted[~gaps, :-1], parted[gaps, -1] = scores, 0

    search = Viterbi(compile_graph(units))
    unit, start, stop, _ = zip(*search.push(parted), *search.flush(), strict=True)
    return np.repeat(unit, np.subtract(stop, start))[~gaps]
