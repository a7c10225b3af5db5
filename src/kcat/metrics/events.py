"""Scores of detected events: Kraft's measures of time, and DCASE's of segments and events.

Each measure is a function of a vector of counts, and counts add across recordings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from kcat.core.arrays import Floats, Ints
from kcat.core.corpus import Event
from kcat.metrics.bootstrap import Measure, share
from kcat.metrics.matching import match_events
from kcat.metrics.sides import Sides, unmet
from kcat.metrics.timeline import Intervals, Timeline

COLLAR = 0.2
"""Seconds by which an event's onset may be off."""


class Count(IntEnum):
    """The last axis of an array of counts. Times are in seconds, and a segment is one second."""

    HIT_TIME = 0
    HYPOTHESIS_TIME = 1
    MISSED_TIME = 2
    """Without the time in which the hypothesis names another class that is truly present."""
    HIT_SEGMENTS = 3
    REFERENCE_SEGMENTS = 4
    HYPOTHESIS_SEGMENTS = 5
    SEGMENT_ERRORS = 6
    HIT_EVENTS = 7
    REFERENCE_EVENTS = 8
    HYPOTHESIS_EVENTS = 9
    FALSE_ALARMS = 10
    MISSED_EVENTS = 11
    """Reference events that no hypothesis of their class overlaps."""
    REFERENCE_TIME = 12


def _ca1(n: Floats) -> Floats:
    return share(n[..., Count.HIT_TIME], n[..., Count.HYPOTHESIS_TIME])


def _capture(n: Floats) -> Floats:
    return share(n[..., Count.HIT_TIME], n[..., Count.HIT_TIME] + n[..., Count.MISSED_TIME])


def _time_recall(n: Floats) -> Floats:
    return share(n[..., Count.HIT_TIME], n[..., Count.REFERENCE_TIME])


def _foverlap(n: Floats) -> Floats:
    ca1, capture = _ca1(n), _capture(n)
    return share(2 * ca1 * capture, ca1 + capture)


def _segment_f1(n: Floats) -> Floats:
    both = n[..., Count.REFERENCE_SEGMENTS] + n[..., Count.HYPOTHESIS_SEGMENTS]
    return share(2 * n[..., Count.HIT_SEGMENTS], both)


def _segment_er(n: Floats) -> Floats:
    errors, wanted = n[..., Count.SEGMENT_ERRORS], n[..., Count.REFERENCE_SEGMENTS]
    return np.where((errors > 0) & (wanted == 0), np.inf, share(errors, wanted))


def _event_f1(n: Floats) -> Floats:
    both = n[..., Count.REFERENCE_EVENTS] + n[..., Count.HYPOTHESIS_EVENTS]
    return share(2 * n[..., Count.HIT_EVENTS], both)


MEASURES: dict[str, Measure] = {
    "CA1": _ca1,
    "CAPTURE": _capture,
    "FOVERLAP": _foverlap,
    "SEGMENT_F1": _segment_f1,
    "SEGMENT_ER": _segment_er,
    "EVENT_F1": _event_f1,
    "TIME_RECALL": _time_recall,
}
"""From counts, shape (..., counts), to fractions of 1, shape (...)."""


@dataclass(frozen=True, eq=False)
class EventCounts:
    """What the measures need to know of some recordings. `EventCounts()` is that of none."""

    total: Floats = field(default_factory=lambda: np.zeros(len(Count)))
    classes: Mapping[str, "EventCounts"] = field(default_factory=dict)
    """The same for each class that either side names. A class's `capture` is its CAP."""

    def __add__(self, other: "EventCounts") -> "EventCounts":
        classes = dict(self.classes)
        for label, counts in other.classes.items():
            classes[label] = classes[label] + counts if label in classes else counts
        return EventCounts(self.total + other.total, dict(sorted(classes.items())))

    def __getitem__(self, count: Count) -> float:
        return float(self.total[count])

    @property
    def measures(self) -> dict[str, float]:
        return {name: float(measure(self.total)) for name, measure in MEASURES.items()}

    @property
    def ca1(self) -> float:
        """The share of hypothesised time whose class is truly present."""
        return float(_ca1(self.total))

    @property
    def capture(self) -> float:
        """Found time, as a share of found and missed time.

        A miss does not count while the hypothesis names another class that is truly present.
        """
        return float(_capture(self.total))

    @property
    def foverlap(self) -> float:
        """The harmonic mean of CA1 and CAPTURE."""
        return float(_foverlap(self.total))

    @property
    def segment_f1(self) -> float:
        return float(_segment_f1(self.total))

    @property
    def event_f1(self) -> float:
        return float(_event_f1(self.total))

    @property
    def false_alarms(self) -> int:
        """Hypothesis events that overlap no reference of their class."""
        return int(self[Count.FALSE_ALARMS])


def count_events(
    reference: Sequence[Event],
    hypothesis: Sequence[Event],
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
) -> EventCounts:
    """Compare the events of one recording, in any order. `others` is left out of both sides.

    So is the time of the reference's `?` events.
    """
    return count_recordings([reference], [hypothesis], collar=collar, onset_only=onset_only)[0]


def count_recordings(
    references: Sequence[Sequence[Event]],
    hypotheses: Sequence[Sequence[Event]],
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
) -> tuple[EventCounts, Floats]:
    """Many recordings in one pass: their sum, and each one's counts, shape (recordings, counts)."""
    labels, recording_of, class_of, events, pieces = Sides.of(references, hypotheses, collar)
    (reference, hypothesis), line = events, Timeline(*pieces)
    whole = line if events is pieces else Timeline(*events)

    counts = np.zeros((len(Count), len(class_of)))
    _count_time(counts, line, recording_of)
    substitutions = _count_segments(counts, *pieces, recording_of, len(references))
    missed, false = unmet(whole, 0), unmet(whole, 1)
    np.add.at(counts[Count.MISSED_EVENTS], reference.track[missed], 1.0)
    np.add.at(counts[Count.FALSE_ALARMS], hypothesis.track[false], 1.0)
    matched = match_events(reference, hypothesis, collar=collar, onset_only=onset_only)
    np.add.at(counts[Count.HIT_EVENTS], reference.track[matched], 1.0)
    np.add.at(counts[Count.REFERENCE_EVENTS], reference.track, 1.0)
    np.add.at(counts[Count.HYPOTHESIS_EVENTS], hypothesis.track, 1.0)

    by_recording = _sum_by(recording_of, counts, len(references))
    by_recording[:, Count.SEGMENT_ERRORS] -= substitutions
    by_class = map(EventCounts, _sum_by(class_of, counts, len(labels)))
    total = EventCounts(by_recording.sum(axis=0), dict(zip(labels, by_class, strict=True)))
    return total, by_recording


def _count_time(counts: Floats, line: Timeline, recording_of: Ints) -> None:
    present, heard = line.depth(0) > 0, line.depth(1) > 0
    np.add.at(counts[Count.HIT_TIME], line.pieces.track, line.lengths * (present & heard))
    np.add.at(counts[Count.HYPOTHESIS_TIME], line.pieces.track, line.lengths * heard)
    np.add.at(counts[Count.REFERENCE_TIME], line.pieces.track, line.lengths * present)

    misses, hits = line.pieces.select(present & ~heard), line.pieces.select(present & heard)
    across = _across_classes(misses, hits, recording_of)
    unexcused = across.within(0, across.lengths * (across.depth(1) == 0))
    np.add.at(counts[Count.MISSED_TIME], misses.track, unexcused)


def _count_segments(
    counts: Floats, reference: Intervals, hypothesis: Intervals, recording_of: Ints, recordings: int
) -> Floats:
    """Returns each recording's substitutions: a miss and an insertion that make one error."""
    line = Timeline(_segments(reference), _segments(hypothesis))
    present, heard = line.depth(0) > 0, line.depth(1) > 0
    for count, which in (
        (Count.HIT_SEGMENTS, present & heard),
        (Count.REFERENCE_SEGMENTS, present),
        (Count.HYPOTHESIS_SEGMENTS, heard),
        (Count.SEGMENT_ERRORS, present ^ heard),
    ):
        np.add.at(counts[count], line.pieces.track, line.lengths * which)

    misses, insertions = line.pieces.select(present & ~heard), line.pieces.select(heard & ~present)
    across = _across_classes(misses, insertions, recording_of)
    substitutions = np.zeros(recordings)
    paired = np.minimum(across.depth(0), across.depth(1))
    np.add.at(substitutions, across.pieces.track, across.lengths * paired)
    return substitutions


def _segments(events: Intervals) -> Intervals:
    return Intervals(events.track, np.floor(events.onset), np.ceil(events.offset))


def _across_classes(first: Intervals, second: Intervals, recording_of: Ints) -> Timeline:
    return Timeline(*(side._replace(track=recording_of[side.track]) for side in (first, second)))


def _sum_by(index: Ints, counts: Floats, size: int) -> Floats:
    return np.array([np.bincount(index, row, size) for row in counts], float).T
