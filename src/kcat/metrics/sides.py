"""The events of a reference and a hypothesis as intervals, on a track for each class of each
recording."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Bools, Ints
from kcat.core.corpus import OTHERS, UNSURE, Event
from kcat.metrics.timeline import Intervals, Timeline
from kcat.metrics.unjudged import judged_parts, unjudged


class Sides(NamedTuple):
    """Each pair has the reference first. `others` and unjudged time are left out."""

    labels: list[str]
    recording_of: Ints
    class_of: Ints
    """Of each track."""
    events: tuple[Intervals, Intervals]
    pieces: tuple[Intervals, Intervals]
    """The same, in pieces between the stretches of unjudged time."""

    @classmethod
    def of(
        cls,
        references: Sequence[Sequence[Event]],
        hypotheses: Sequence[Sequence[Event]],
        collar: float,
    ) -> "Sides":
        named = {event.label for events in chain(references, hypotheses) for event in events}
        labels = sorted(named - {OTHERS, UNSURE})
        first, second = (_intervals(side, labels) for side in (references, hypotheses))
        tracks, dense = np.unique(np.concatenate([first.track, second.track]), return_inverse=True)
        recording_of, class_of = np.divmod(tracks, max(len(labels), 1))
        events = pieces = (
            first._replace(track=dense[: len(first.track)]),
            second._replace(track=dense[len(first.track) :]),
        )
        if len((gaps := unjudged(references)).track):
            events, pieces = judged_parts(*events, gaps, recording_of, collar)
        return cls(labels, recording_of, class_of, events, pieces)


class Mistake(NamedTuple):
    onset: float
    offset: float
    label: str
    missed: bool
    """Or else it is a false alarm."""


def unmet(line: Timeline, side: int) -> Bools:
    """Which events of one side overlap none of the other's: the misses, or the false alarms."""
    return np.asarray(line.within(side, line.depth(1 - side) > 0) == 0)


def mistakes_in(
    reference: Sequence[Event], hypothesis: Sequence[Event], collar: float
) -> list[Mistake]:
    """The misses and false alarms of one recording, in time order."""
    sides = Sides.of([reference], [hypothesis], collar)
    line, mistakes = Timeline(*sides.events), []
    for side, events in enumerate(sides.events):
        columns = (column.tolist() for column in events.select(unmet(line, side)))
        for track, onset, offset in zip(*columns, strict=True):
            label = sides.labels[sides.class_of[track]]
            mistakes.append(Mistake(onset, offset, label, missed=side == 0))
    return sorted(mistakes)


def _intervals(recordings: Sequence[Sequence[Event]], labels: list[str]) -> Intervals:
    index = {label: at for at, label in enumerate(labels)}
    events = list(chain.from_iterable(recordings))
    classes = np.array([index.get(event.label, -1) for event in events], np.int64)
    recording = np.arange(len(recordings)).repeat(list(map(len, recordings)))
    onsets = np.array([event.onset for event in events], float)
    offsets = np.array([event.offset for event in events], float)
    return Intervals(recording * len(labels) + classes, onsets, offsets).select(classes >= 0)
