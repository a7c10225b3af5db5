"""Which events of a recording were missed, and which detections are false alarms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kcat.core.corpus import OTHERS, UNSURE, Event
from kcat.metrics.timeline import Intervals, Timeline
from kcat.metrics.unjudged import judged_parts, unjudged


class Mistake(NamedTuple):
    onset: float
    offset: float
    label: str
    missed: bool
    """Or else it is a false alarm."""


def mistakes_in(
    reference: Sequence[Event], hypothesis: Sequence[Event], collar: float
) -> list[Mistake]:
    """Those that the scores count, in time order: events that overlap none of the other side's."""
    labels = sorted({event.label for event in (*reference, *hypothesis)} - {OTHERS, UNSURE})
    tracks = {label: track for track, label in enumerate(labels)}

    def intervals(events: Sequence[Event]) -> Intervals:
        rows = [(tracks[e.label], e.onset, e.offset) for e in events if e.label in tracks]
        track, onset, offset = np.array(rows, float).reshape(-1, 3).T
        return Intervals(track.astype(np.int64), onset, offset)

    sides = intervals(reference), intervals(hypothesis)
    if len((gaps := unjudged([reference])).track):
        sides, _ = judged_parts(*sides, gaps, np.zeros(len(labels), np.int64), collar)
    line, mistakes = Timeline(*sides), []
    for side, events in enumerate(sides):
        alone = events.select(line.within(side, line.depth(1 - side) > 0) == 0)
        for track, onset, offset in zip(*(column.tolist() for column in alone), strict=True):
            mistakes.append(Mistake(onset, offset, labels[track], missed=side == 0))
    return sorted(mistakes)
