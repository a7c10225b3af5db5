"""A system's result on a reference: all that the tables, tests and plots are made from."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints
from kcat.core.corpus import OTHERS, UNSURE, Corpus, Event, Recording, Span
from kcat.core.errors import KcatError, some, unknown
from kcat.metrics.bootstrap import Interval, Measure, by_group, intervals, share
from kcat.metrics.clips import ClipCounts, accuracy_interval
from kcat.metrics.events import COLLAR, MEASURES, Count, EventCounts, count_recordings
from kcat.metrics.pairing import events_of, number_groups, pair_clips, pair_recordings
from kcat.metrics.tags import MICRO, TagCounts
from kcat.metrics.unjudged import judged_seconds
from kcat.report.table import FALSE_ALARM_RATE

log = logging.getLogger(__name__)


class ThresholdFree(NamedTuple):
    """The measures that come from a system's scores, and not from its decisions."""

    measures: dict[str, float]
    classes: dict[str, dict[str, float]]


@dataclass(frozen=True)
class ClipResult:
    """Arrays have one entry for each clip, in the reference's order."""

    system: str
    clips: list[tuple[Span, str, str]]
    """The reference's span, its class, and the hypothesised class."""
    counts: ClipCounts
    correct: Bools
    groups: Ints | None
    interval: Interval
    """Of the accuracy, at 95%."""
    threshold_free: ThresholdFree | None = None


@dataclass(frozen=True)
class TagResult:
    """Of clips that may have several labels. Arrays are in the reference's order."""

    system: str
    counts: TagCounts
    groups: Ints | None
    seed: int
    threshold_free: ThresholdFree | None = None

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Of the micro averages, at 95%."""
        return intervals(by_group(self.counts.by_clip(), self.groups), MICRO, seed=self.seed)


@dataclass(frozen=True)
class EventResult:
    """Lists and arrays have one entry for each recording, in the reference's order."""

    system: str
    recordings: tuple[Recording, ...]
    references: list[list[Event]]
    hypotheses: list[list[Event]]
    counts: EventCounts
    by_recording: Floats
    """Shape (recordings, counts)."""
    groups: Ints | None
    collar: float
    onset_only: bool
    omitted: list[str]
    """The recordings that the hypothesis does not mention."""
    durations: list[float] | None
    """In seconds; None unless every recording's is known."""
    seed: int
    threshold_free: ThresholdFree | None = None

    @property
    def duration(self) -> float | None:
        return sum(self.durations) if self.durations else None

    @cached_property
    def judged(self) -> Floats | None:
        """Each recording's seconds, less those that the reference marks with `?`."""
        return judged_seconds(self.references, self.durations) if self.durations else None

    @property
    def false_alarms_an_hour(self) -> float | None:
        seconds = 0.0 if self.judged is None else sum(self.judged.tolist())
        return 3600 * self.counts.false_alarms / seconds if seconds else None

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Of each measure, and of the rate of false alarms, at 95%."""
        known = self.false_alarms_an_hour is not None
        seconds = np.zeros(len(self.recordings)) if self.judged is None else self.judged
        counts = by_group(np.column_stack([self.by_recording, seconds]), self.groups)
        rate: dict[str, Measure] = {
            FALSE_ALARM_RATE: lambda n: 3600 * share(n[..., Count.FALSE_ALARMS], n[..., -1])
        }
        found = intervals(counts, MEASURES | rate, seed=self.seed)
        return found if known else found | {FALSE_ALARM_RATE: None}


Result: TypeAlias = ClipResult | TagResult | EventResult


def score_clips(system: str, reference: Corpus, hypothesis: Corpus, *, seed: int = 0) -> ClipResult:
    """Each clip has one label on either side."""
    clips = [
        (clip.span, clip.labels[0], clip.answered[0]) for clip in pair_clips(reference, hypothesis)
    ]
    counts = ClipCounts(Counter((label, answer) for _, label, answer in clips))
    if not any(of_class.references and of_class.hypotheses for of_class in counts.classes.values()):
        _warn_of_no_common_class(hypothesis)
    correct = np.array([label == answer for _, label, answer in clips])
    groups = number_groups(reference, [span.name for span, _, _ in clips])
    units = np.arange(len(clips)) if groups is None else groups
    interval = accuracy_interval(correct, units, seed=seed)
    return ClipResult(system, clips, counts, correct, groups, interval)


def score_tags(system: str, reference: Corpus, hypothesis: Corpus, *, seed: int = 0) -> TagResult:
    if set(reference.labels) <= {OTHERS}:
        raise KcatError(f"{reference.origin}: the reference has no labels")
    clips = pair_clips(reference, hypothesis, tags=True)
    counts = TagCounts.of([clip.labels for clip in clips], [clip.answered for clip in clips])
    if set(hypothesis.labels) - {OTHERS} and not counts.by_class[:, 1:].all(axis=1).any():
        _warn_of_no_common_class(hypothesis)
    groups = number_groups(reference, [clip.span.name for clip in clips])
    return TagResult(system, counts, groups, seed)


def _warn_of_no_common_class(hypothesis: Corpus) -> None:
    log.warning("%s names no class of the reference; is --dict missing?", hypothesis.origin)


def score_events(
    system: str,
    reference: Corpus,
    hypothesis: Corpus,
    duration_of: Callable[[Recording], float | None],
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
    seed: int = 0,
) -> EventResult:
    """`duration_of` gives a recording's length in seconds, or None. It should remember them."""
    recordings = reference.recordings
    paired = pair_recordings(reference, hypothesis)
    omitted = [recording.name for recording in recordings if recording.name not in paired]
    if omitted:
        log.warning("%s omits %s: counted as nothing detected", hypothesis.origin, some(omitted))

    def duration(recording: Recording) -> float | None:
        return duration_of(recording) or (
            duration_of(paired[recording.name]) if recording.name in paired else None
        )

    def detections(recording: Recording) -> list[Event]:
        if recording.name not in paired:
            return []
        events = events_of(paired[recording.name], partial(duration, recording))
        return [event for event in events if event.label != UNSURE]

    references = [events_of(recording, partial(duration, recording)) for recording in recordings]
    hypotheses = list(map(detections, recordings))
    weak = {
        s.name for s in reference.spans if not s.times and s.label not in (None, UNSURE, OTHERS)
    }
    if weak and reference.timed:
        log.warning(
            "%s: labels with no times count as events that fill %s",
            reference.origin,
            some(sorted(weak)),
        )
    if all(event.label == UNSURE for events in references for event in events):
        log.warning("%s has no events, so every detection is a false alarm", reference.origin)
    counts, by_recording = count_recordings(
        references, hypotheses, collar=collar, onset_only=onset_only
    )
    known = all(duration(recording) for recording in recordings)
    return EventResult(
        system=system,
        recordings=recordings,
        references=references,
        hypotheses=hypotheses,
        counts=counts,
        by_recording=by_recording,
        groups=number_groups(reference, [recording.name for recording in recordings]),
        collar=collar,
        onset_only=onset_only,
        omitted=omitted,
        durations=[duration(recording) or 0.0 for recording in recordings] if known else None,
        seed=seed,
    )


def headline(result: Result) -> str:
    """The measure by which systems are ranked and tested."""
    return {ClipResult: "ACC", TagResult: "MICRO_F1", EventResult: "FOVERLAP"}[type(result)]


def measure_name(text: str, result: Result) -> str:
    """The key of `result.counts.measures` that a user means, as `EVENT_F1` for `event-f1`."""
    names = {name.lower(): name for name in result.counts.measures}
    try:
        return names[text.lower().replace("-", "_")]
    except KeyError:
        raise unknown("metric", text, names) from None
