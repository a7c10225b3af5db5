"""A system's result on a reference: all that the tables, tests and plots are made from."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints
from kcat.core.corpus import Corpus, Event, Recording, Span
from kcat.core.errors import some, unknown
from kcat.metrics.clips import ClipCounts, accuracy_interval
from kcat.metrics.events import COLLAR, EventCounts, count_recordings
from kcat.metrics.pairing import events_of, number_groups, pair_clips, pair_recordings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClipResult:
    """Arrays have one entry for each clip, in the reference's order."""

    system: str
    clips: list[tuple[Span, str, str]]
    """The reference's span, its class, and the hypothesised class."""
    counts: ClipCounts
    correct: Bools
    groups: Ints | None
    interval: tuple[float, float] | None
    """Of the accuracy, at 95%."""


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
    duration: float | None
    """Seconds of audio in all; None unless every recording's is known."""

    @property
    def false_alarms_an_hour(self) -> float | None:
        return 3600 * self.counts.false_alarms / self.duration if self.duration else None


Result: TypeAlias = ClipResult | EventResult


def score_clips(system: str, reference: Corpus, hypothesis: Corpus, *, seed: int = 0) -> ClipResult:
    clips = pair_clips(reference, hypothesis)
    counts = ClipCounts(Counter((label, answer) for _, label, answer in clips))
    if not any(of_class.references and of_class.hypotheses for of_class in counts.classes.values()):
        log.warning("%s names no class of the reference; is --dict missing?", hypothesis.origin)
    correct = np.array([label == answer for _, label, answer in clips])
    groups = number_groups(reference, [span.name for span, _, _ in clips])
    units = np.arange(len(clips)) if groups is None else groups
    interval = accuracy_interval(correct, units, seed=seed)
    return ClipResult(system, clips, counts, correct, groups, interval)


def score_events(
    system: str,
    reference: Corpus,
    hypothesis: Corpus,
    duration_of: Callable[[Recording], float | None],
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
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

    references = [events_of(recording, partial(duration, recording)) for recording in recordings]
    hypotheses = [
        events_of(paired[recording.name], partial(duration, recording))
        if recording.name in paired
        else []
        for recording in recordings
    ]
    if not any(references):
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
        duration=sum(duration(recording) or 0.0 for recording in recordings) if known else None,
    )


def measure_name(text: str, result: Result) -> str:
    """The key of `result.counts.measures` that a user means, as `EVENT_F1` for `event-f1`."""
    names = {name.lower(): name for name in result.counts.measures}
    try:
        return names[text.lower().replace("-", "_")]
    except KeyError:
        raise unknown("metric", text, names) from None
