"""What the search walks: units, which are small HMMs, joined at junctions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats, Ints

START = 0
"""The junction at which every path begins."""


@dataclass(frozen=True, eq=False)
class Unit:
    """An HMM and its place in a graph. All weights are logarithms."""

    columns: Sequence[int]
    """Where each state finds its score in a frame."""
    transitions: Floats
    """Shape (states + 1, states + 1), from row to column. The last row enters; the last column
    leaves."""
    sources: Mapping[int, float]
    """The junctions from which it is entered, with their weights."""
    target: int = START
    """The junction that it leads to."""
    minimum: int = 0
    """Frames that a path must stay."""
    support: int = 0
    """The column of the support that is summed along the way, for a confidence."""


class Graph(NamedTuple):
    """Units as flat arrays. A `first_x` gives each owner's range in the arrays named `x_…`."""

    column: Ints
    unit: Ints
    enter: Floats
    leave: Floats
    first_arc: Ints
    arc_source: Ints
    arc_weight: Floats
    first_state: Ints
    target: Ints
    minimum: Ints
    support: Ints
    first_entry: Ints
    entry_source: Ints
    entry_weight: Floats
    junctions: int


def compile_graph(units: Sequence[Unit]) -> Graph:
    sizes = [len(unit.columns) for unit in units]
    first_state = np.cumsum([0, *sizes])
    arcs = [
        {int(first + at): weight for at, weight in enumerate(into) if weight > -np.inf}
        for unit, first in zip(units, first_state, strict=False)
        for into in unit.transitions[:-1, :-1].T
    ]
    entries = _packed([unit.sources for unit in units])
    targets = np.array([unit.target for unit in units])
    return Graph(
        np.array([column for unit in units for column in unit.columns]),
        np.arange(len(units)).repeat(sizes),
        np.concatenate([unit.transitions[-1, :-1] for unit in units], dtype=np.float64),
        np.concatenate([unit.transitions[:-1, -1] for unit in units], dtype=np.float64),
        *_packed(arcs),
        first_state,
        targets,
        np.array([max(1, unit.minimum) for unit in units]),
        np.array([unit.support for unit in units]),
        *entries,
        int(max(targets.max(), entries[1].max())) + 1,
    )


def one_state(stay: float = 0.0) -> Floats:
    """The transitions of a unit with one state, in which every frame adds `stay`."""
    return np.array([[stay, 0.0], [stay, -np.inf]])


def _packed(owners: Sequence[Mapping[int, float]]) -> tuple[Ints, Ints, Floats]:
    return (
        np.cumsum([0, *map(len, owners)]),
        np.array([source for arcs in owners for source in arcs], np.int64),
        np.array([weight for arcs in owners for weight in arcs.values()], np.float64),
    )
