"""The polyphonic sound detection score (PSDS), exact over all thresholds.

The score is that of Bilen et al., "A Framework for the Robust Evaluation of Sound Event Detection"
(2020). That finitely many detections settle it for every threshold is from Ebbers et al.,
"Threshold Independent Evaluation of Sound Event Detection Scores" (2022).

All recordings lie on one axis of whole microseconds, from which unjudged time is cut out. A score
is replaced by its level: its rank among the distinct scores of its class, from 1.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints
from kcat.core.corpus import UNSURE, Event
from kcat.metrics.events import COLLAR
from kcat.metrics.timeline import Intervals, union
from kcat.metrics.unjudged import barely_judged

MAX_FALSE_POSITIVES = 100.0
"""In an hour: where the curve ends."""

_SECOND = 1e6
_HOUR = 3600 * _SECOND


class Scenario(NamedTuple):
    detection_tolerance: float
    """DTC: the share of a detection that must lie in events of its class, or else it is false."""
    ground_truth_intersection: float
    """GTC: the share of an event that the other detections must cover for it to be found."""
    cross_trigger_tolerance: float = 1.0
    """CTTC: the share of a false detection that, in another class's events, is a cross-trigger."""
    cross_trigger_cost: float = 0.0
    instability_cost: float = 1.0
    """The weight of the standard deviation between classes."""


SCENARIOS = {"PSDS1": Scenario(0.7, 0.7), "PSDS2": Scenario(0.1, 0.1, 0.3, 0.5)}
"""Those of DCASE's task 4, from 2021."""


class ScoredRecording(NamedTuple):
    scores: Floats
    """Shape (steps, classes)."""
    borders: Floats
    """The seconds at which each step starts, and the last one ends."""
    duration: float
    reference: Sequence[Event]


class Curve(NamedTuple):
    """A class's PSD-ROC: a staircase that starts at no false positives, and never falls."""

    false_positive_rates: Floats
    true_positive_rates: Floats


class _Axis(NamedTuple):
    """Steps and events in judged time. An empty step stands before and after each recording."""

    borders: Floats
    uncut_borders: Floats
    events: dict[str, Intervals]
    """Of each class, in order. Those that overlap are one."""
    duration: float


class _Detections(NamedTuple):
    """Each exists at the thresholds above the level `floor`, up to and including `level`."""

    onset: Floats
    offset: Floats
    level: Ints
    floor: Ints
    excused: Bools
    """It lies in unjudged time, so it is not false."""

    def select(self, which: Bools) -> "_Detections":
        onset, offset, level, floor, excused = self
        return _Detections(onset[which], offset[which], level[which], floor[which], excused[which])


def psd_rocs(
    recordings: Sequence[ScoredRecording],
    classes: Sequence[str],
    scenarios: Mapping[str, Scenario] = SCENARIOS,
) -> dict[str, dict[str, Curve]]:
    """For each scenario, the curve of each of the scores' `classes` that has a reference event."""
    axis = _lay_out(recordings, classes)
    curves: dict[str, dict[str, Curve]] = {name: {} for name in scenarios}
    for column, label in enumerate(classes):
        if label in axis.events:
            detections = _detections([each.scores[:, column] for each in recordings], axis)
            for name, scenario in scenarios.items():
                curves[name][label] = _curve(detections, label, axis, scenario)
    return curves


def psds(curves: Sequence[Curve], instability_cost: float = 1.0) -> float:
    """The area under the classes' mean curve less their deviation, as a share of the most."""
    rates = np.unique(np.concatenate([curve.false_positive_rates for curve in curves]))
    found = np.array([true[np.searchsorted(false, rates, "right") - 1] for false, true in curves])
    effective = np.maximum(found.mean(axis=0) - instability_cost * found.std(axis=0), 0)
    return float(effective @ np.diff(rates, append=MAX_FALSE_POSITIVES)) / MAX_FALSE_POSITIVES


def _lay_out(recordings: Sequence[ScoredRecording], classes: Sequence[str]) -> _Axis:
    spans: dict[str, list[tuple[float, float]]] = {label: [] for label in (*classes, UNSURE)}
    borders, extents, start = [np.zeros(1)], [], 0
    for recording in recordings:
        events = [event for event in recording.reference if event.label in spans]
        ends = (event.offset for event in events if event.label != UNSURE)
        end = max(recording.duration, recording.borders[-1], *ends)
        for event in events:
            spans[event.label].append((start + event.onset, start + min(event.offset, end)))
        borders.append(start + recording.borders.astype(float))
        extents.append((start, start + recording.duration))
        start += int(end) + 2

    def joined(onsets_and_offsets: Floats) -> Intervals:
        onsets, offsets = onsets_and_offsets.reshape(-1, 2).T
        return union(Intervals(np.zeros(len(onsets), int), onsets, offsets))

    gaps = joined(np.rint(_SECOND * np.array(spans.pop(UNSURE))))

    def judged(seconds: Floats) -> Floats:
        times: Floats = np.rint(_SECOND * seconds)
        return times - _time_before(gaps, times)

    seconds = np.concatenate([*borders, [start]])
    by_class = {label: joined(judged(np.array(times))) for label, times in spans.items()}
    return _Axis(
        judged(seconds),
        np.rint(_SECOND * seconds),
        {label: events for label, events in by_class.items() if len(events.onset)},
        float(np.diff(judged(np.array(extents))).sum()),
    )


def _time_before(events: Intervals, times: Floats) -> Floats:
    """How much of the events, which are in order and apart, lies before each time."""
    totals = np.concatenate([[0.0], (events.offset - events.onset).cumsum()])
    begun = np.searchsorted(events.onset, times)
    still_to_come = np.maximum(np.concatenate([[0.0], events.offset])[begun] - times, 0)
    before: Floats = totals[begun] - still_to_come
    return before


def _share_within(events: Intervals, detections: _Detections, share: float) -> Bools:
    """Which detections lie in the events for at least this share of their time."""
    within = _time_before(events, detections.offset) - _time_before(events, detections.onset)
    return within >= np.rint(share * (detections.offset - detections.onset))


def _detections(scores: Sequence[Floats], axis: _Axis) -> _Detections:
    """Every run of steps that some threshold gives. There is at most one for each step.

    A step's run reaches to the nearest lower score on either side. Where several steps of a run
    have its lowest score, the first stands for it.
    """
    ranks = np.unique(np.concatenate(scores), return_inverse=True)[1] + 1
    levels = np.insert(ranks, np.cumsum([0, *map(len, scores)]), 0)
    steps, last = np.flatnonzero(levels), len(levels) - 1
    before = _last_below(levels, steps, ranks + 1)
    first = levels[before] < ranks
    steps, before, ranks = steps[first], before[first], ranks[first]
    after = last - _last_below(levels[::-1], last - steps, ranks)
    onset, offset = axis.borders[before + 1], axis.borders[after]
    uncut = axis.uncut_borders[after] - axis.uncut_borders[before + 1]
    excused = barely_judged(offset - onset, uncut, COLLAR * _SECOND)
    return _Detections(onset, offset, ranks, np.maximum(levels[before], levels[after]), excused)


def _last_below(values: Ints, stops: Ints, limits: Ints) -> Ints:
    """For each stop, the last index before it whose value is under its limit, as the first's is.

    What the nearest value does not answer is asked of the minima of pairs, so the depth is log n.
    """
    found = stops - 1
    if len(further := np.flatnonzero(values[found] >= limits)):
        pairs, limits = np.minimum(values[:-1:2], values[1::2]), limits[further]
        second = 2 * _last_below(pairs, stops[further] // 2, limits) + 1
        found[further] = second - (values[second] >= limits)
    return found


def _curve(detections: _Detections, label: str, axis: _Axis, scenario: Scenario) -> Curve:
    """Arrays by threshold have an entry for each level from 1, and a last one above them all."""
    events, size = axis.events[label], int(detections.level.max(initial=0)) + 1
    relevant = _share_within(events, detections, scenario.detection_tolerance)
    false = detections.select(~relevant & ~detections.excused)
    rates = _by_threshold(false, size) / (axis.duration / _SECOND) * 3600
    others = [other for name, other in axis.events.items() if name != label]
    if scenario.cross_trigger_cost and others:
        # Cross-triggers only add to a rate, so they need no counting where it is too high already.
        usable = np.concatenate([[0], (rates <= MAX_FALSE_POSITIVES).cumsum()])
        false = false.select(usable[false.level] > usable[false.floor])
        weight = scenario.cross_trigger_cost / len(others) * _HOUR
        for other in others:
            crossing = false.select(_share_within(other, false, scenario.cross_trigger_tolerance))
            if len(crossing.onset):
                rates += _by_threshold(crossing, size) * weight / (other.offset - other.onset).sum()
    found = _found(events, detections.select(relevant), size, scenario.ground_truth_intersection)

    kept = np.flatnonzero(rates <= MAX_FALSE_POSITIVES)
    kept = kept[np.argsort(rates[kept])]
    best = np.maximum.accumulate(found[kept])
    rises = np.diff(best, prepend=-1) > 0
    return Curve(rates[kept][rises], best[rises] / len(events.onset))


def _by_threshold(detections: _Detections, size: int, weights: Ints | None = None) -> Floats:
    """The number, or the summed weight, of the detections that exist at each threshold."""
    starting, ending = (
        np.bincount(at, weights, size) for at in (detections.floor, detections.level)
    )
    return (starting - ending).cumsum(dtype=float)


def _found(events: Intervals, detections: _Detections, size: int, share: float) -> Floats:
    """At each threshold, the number of events of which the detections cover at least `share`."""
    first = np.searchsorted(events.offset, detections.onset, "right")
    last = np.searchsorted(events.onset, detections.offset) - 1
    found = _by_threshold(detections, size, np.maximum(last - first - 1, 0))

    # Those were wholly inside a detection. The first and last that it meets may be shared.
    which = np.concatenate([np.flatnonzero(first <= last), np.flatnonzero(first < last)])
    event = np.concatenate([first[first <= last], last[first < last]])
    overlap = np.minimum(events.offset[event], detections.offset[which])
    overlap -= np.maximum(events.onset[event], detections.onset[which])
    event = np.tile(event, 2)
    threshold = np.concatenate([detections.floor[which], detections.level[which]])
    order = np.argsort(event * size + threshold)
    # Each event's changes sum to nothing, so one running sum serves them all.
    covered = np.concatenate([overlap, -overlap])[order].cumsum()
    needed = np.maximum(np.rint(share * (events.offset - events.onset)), 1)
    changes = np.diff((covered >= needed[event[order]]).astype(int), prepend=0)
    found += np.bincount(threshold[order], changes, size).cumsum()
    return found
