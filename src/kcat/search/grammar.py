"""Putting a loop of units under a grammar."""

import math
from collections.abc import Sequence
from dataclasses import replace

from kcat.core.corpus import OTHERS
from kcat.core.grammar import BEGINNING, Grammar
from kcat.search.graph import START, Unit


def restrict(
    loop: Sequence[Unit], labels: Sequence[str], grammar: Grammar, penalty: float
) -> tuple[list[Unit], list[int]]:
    """A loop's units under a grammar, and which of the loop's each one is.

    There is a junction for each class that has just been heard. The background is copied for each,
    so that a path remembers that class through a pause.
    """
    histories = [BEGINNING, *sorted(set(labels) - {OTHERS})]
    junction = {label: at for at, label in enumerate(histories)}
    totals = {label: sum(weights.values()) for label, weights in grammar.successors.items()}
    units, origins = [], []
    for index, (unit, label) in enumerate(zip(loop, labels, strict=True)):
        free = unit.sources[START]
        if label == OTHERS:
            copies = [replace(unit, sources={at: free}, target=at) for at in junction.values()]
        else:
            sources = {at: free for past, at in junction.items() if past not in totals}
            for past, successors in grammar.successors.items():
                if weight := successors.get(label):
                    sources[junction[past]] = math.log(weight / totals[past]) - penalty
            copies = [replace(unit, sources=sources, target=junction[label])]
        units += copies
        origins += [index] * len(copies)
    return units, origins
