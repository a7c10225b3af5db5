"""Leaving out of the event measures the time that a reference marks with `?`."""

from collections.abc import Sequence

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints
from kcat.core.corpus import UNSURE, Event
from kcat.metrics.timeline import Intervals, Timeline, union, without


def unjudged(references: Sequence[Sequence[Event]]) -> Intervals:
    """In order and apart, on a track for each recording."""
    rows = [
        (recording, event.onset, event.offset)
        for recording, events in enumerate(references)
        for event in events
        if event.label == UNSURE
    ]
    recordings, onsets, offsets = np.array(rows, float).reshape(-1, 3).T
    return union(Intervals(recordings.astype(np.int64), onsets, offsets))


def judged_seconds(references: Sequence[Sequence[Event]], durations: Sequence[float]) -> Floats:
    """Of each recording."""
    gaps, seconds = unjudged(references), np.array(durations, float)
    lengths = np.maximum(np.minimum(gaps.offset, seconds[gaps.track]) - gaps.onset, 0)
    judged: Floats = seconds - np.bincount(gaps.track, lengths, len(seconds))
    return judged


def barely_judged(judged: Floats, whole: Floats, collar: float) -> Bools:
    """Which detections lie mostly in unjudged time, and stick out by no more than two collars."""
    return (2 * judged < whole) & (judged <= 2 * collar)


def judged_parts(
    reference: Intervals, hypothesis: Intervals, gaps: Intervals, recording_of: Ints, collar: float
) -> tuple[tuple[Intervals, Intervals], tuple[Intervals, Intervals]]:
    """Both sides as events with their unjudged ends cut off, and as the pieces between the gaps.

    A detection that is barely judged, and meets no event of its class, is in neither.
    """

    def cut(events: Intervals) -> tuple[Intervals, Ints]:
        pieces, owners = without(events._replace(track=recording_of[events.track]), gaps)
        return pieces._replace(track=events.track[owners]), owners

    (truth, truth_owners), (found, owners) = cut(reference), cut(hypothesis)
    line, count = Timeline(truth, found), len(hypothesis.track)
    meets = np.bincount(owners, line.within(1, line.depth(0) > 0), count) > 0
    judged = np.bincount(owners, found.offset - found.onset, count).astype(float)
    kept = (meets | ~barely_judged(judged, hypothesis.offset - hypothesis.onset, collar))[owners]
    found, owners = found.select(kept), owners[kept]
    return (_rejoined(truth, truth_owners), _rejoined(found, owners)), (truth, found)


def _rejoined(pieces: Intervals, owners: Ints) -> Intervals:
    """Each event from the start of its first piece to the end of its last."""
    first, last = np.diff(owners, prepend=-1) != 0, np.diff(owners, append=-1) != 0
    return Intervals(pieces.track[first], pieces.onset[first], pieces.offset[last])
