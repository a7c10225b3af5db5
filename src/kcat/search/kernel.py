"""The inner loop of the Viterbi search, by token passing."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.search.graph import START, Graph


class Tokens(NamedTuple):
    """The best path into each state."""

    score: Floats
    link: Ints
    """Its last finished unit."""
    support: Floats
    """Summed since then."""


class Links(NamedTuple):
    """Finished units, as a tree that grows from link 0. A link's parent comes before it."""

    parent: Ints
    unit: Ints
    stop: Ints
    """The frame after its last."""
    support: Floats


def _advance(
    graph: Graph,
    tokens: Tokens,
    links: Links,
    used: int,
    frame: int,
    scores: Floats,
    support: Floats,
    beam: float,
) -> int:
    """Pass the tokens through `scores`, which start at `frame`. Returns the links now in use."""
    states, units = len(graph.column), len(graph.target)
    score, link, summed = tokens
    old_score, old_link, old_summed = np.empty(states), np.empty(states, np.int64), np.empty(states)
    junction_score = np.empty(graph.junctions)
    junction_state = np.zeros(graph.junctions, np.int64)
    junction_link = np.zeros(graph.junctions, np.int64)
    threshold = -np.inf

    for t in range(len(scores)):
        now = frame + t
        for junction in range(graph.junctions):
            junction_score[junction], junction_link[junction] = -np.inf, -1
        if now == 0:
            junction_score[START], junction_link[START] = 0.0, 0
        for state in range(states):
            old_score[state] = score[state] if score[state] >= threshold else -np.inf
            old_link[state], old_summed[state] = link[state], summed[state]
            unit = graph.unit[state]
            leaving, junction = old_score[state] + graph.leave[state], graph.target[unit]
            if (
                leaving > junction_score[junction]
                and now - links.stop[link[state]] >= graph.minimum[unit]
            ):
                junction_score[junction], junction_state[junction] = leaving, state

        peak = -np.inf
        for unit in range(units):
            entering, junction = -np.inf, 0
            for entry in range(graph.first_entry[unit], graph.first_entry[unit + 1]):
                candidate = junction_score[graph.entry_source[entry]] + graph.entry_weight[entry]
                if candidate > entering:
                    entering, junction = candidate, graph.entry_source[entry]

            for state in range(graph.first_state[unit], graph.first_state[unit + 1]):
                best, source = -np.inf, state
                for arc in range(graph.first_arc[state], graph.first_arc[state + 1]):
                    candidate = old_score[graph.arc_source[arc]] + graph.arc_weight[arc]
                    if candidate > best:
                        best, source = candidate, graph.arc_source[arc]
                if entering + graph.enter[state] > best:
                    if junction_link[junction] < 0:  # the first to leave a junction links it
                        last = junction_state[junction]
                        links.parent[used], links.unit[used] = old_link[last], graph.unit[last]
                        links.stop[used], links.support[used] = now, old_summed[last]
                        junction_link[junction] = used
                        used += 1
                    best = entering + graph.enter[state]
                    link[state], summed[state] = junction_link[junction], 0.0
                else:
                    link[state], summed[state] = old_link[source], old_summed[source]
                score[state] = best + scores[t, graph.column[state]]
                summed[state] += support[t, graph.support[unit]]
                peak = max(peak, score[state])
        threshold = peak - beam

    for state in range(states):
        if score[state] < threshold:
            score[state] = -np.inf
    return used


def _interpreted(*arguments: Any) -> int:
    """`_advance` on memory views, from which Python takes numbers far faster than from arrays."""

    def viewed(value: Any) -> Any:
        return value.data if isinstance(value, np.ndarray) else value

    groups = (type(group)._make(map(viewed, group)) for group in arguments[:3])
    return _advance(*groups, *map(viewed, arguments[3:]))


_allowance = 40_000
"""States × frames that the interpreter does in less time than numba takes to load."""
_SMALL = 144
"""States × frames in a call that is too small to be worth loading numba for, however often. It
covers a track of two states in the longest block that a listener waits for."""


@cache
def compiled() -> Callable[..., int]:
    """The loop as machine code."""
    import numba

    return numba.njit(cache=True)(_advance)


def kernel_for(work: int) -> Callable[..., int]:
    """The loop, interpreted for as long as the process has had little to do."""
    global _allowance
    _allowance -= work if work > _SMALL else 0
    return _interpreted if _allowance > 0 else compiled()


def always_compile() -> None:
    global _allowance
    _allowance = 0
