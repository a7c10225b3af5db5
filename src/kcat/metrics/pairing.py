"""Laying a hypothesis beside its reference, clip by clip or recording by recording."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from kcat.core.arrays import Ints
from kcat.core.corpus import LATE, OTHERS, UNSURE, Corpus, Event, Recording, Span
from kcat.core.coverage import uncovered
from kcat.core.errors import KcatError, some
from kcat.core.names import NameIndex

Times: TypeAlias = tuple[float, float] | None


class Clip(NamedTuple):
    """A whole recording or a given span of one, with what both sides say of it."""

    span: Span
    """Its first row in the reference."""
    labels: tuple[str, ...]
    answers: tuple[Span, ...]
    """Its rows in the hypothesis."""

    @property
    def answered(self) -> tuple[str, ...]:
        return _labels(self.answers)


def pair_recordings(reference: Corpus, hypothesis: Corpus) -> dict[str, Recording]:
    """The hypothesis's recordings, under their names in the reference."""
    index = NameIndex((recording.name for recording in reference.recordings), reference.origin)
    paired: dict[str, Recording] = {}
    for recording in hypothesis.recordings:
        where = recording.spans[0].where
        try:
            name = index.find(recording.name)
        except KcatError as error:
            raise KcatError(f"{where}: {error}") from None
        if name is None:
            raise KcatError(f"{where}: '{recording.name}' has no reference in {reference.origin}")
        if name in paired:
            raise KcatError(
                f"{where}: '{name}' is ambiguous: "
                f"both '{paired[name].name}' and '{recording.name}' could mean it"
            )
        paired[name] = recording
    return paired


def rows_by_clip(spans: Iterable[Span]) -> dict[Times, list[Span]]:
    """The rows of one recording, by their times. Rows with the same times label one clip."""
    clips: dict[Times, list[Span]] = {}
    for span in spans:
        clips.setdefault(milliseconds(span.times), []).append(span)
    return clips


def milliseconds(times: Times) -> Times:
    return times and (round(times[0], 3), round(times[1], 3))


def has_tags(corpus: Corpus) -> bool:
    """Whether any clip has several labels."""
    return any(
        len(_labels(rows)) > 1
        for recording in corpus.recordings
        if len(recording.spans) > 1
        for rows in rows_by_clip(recording.spans).values()
    )


def as_tags(reference: Corpus) -> Corpus:
    """A timed reference with each recording's classes as the labels of the whole of it."""
    spans = []
    for recording in reference.recordings:
        whole = replace(recording.spans[0], onset=None, offset=None)
        labels = [label for label in _labels(recording.spans) if label != OTHERS]
        none = UNSURE if any(span.label == UNSURE for span in recording.spans) else OTHERS
        spans += [replace(whole, label=label) for label in labels or [none]]
    return Corpus(tuple(spans), reference.origin)


def pair_clips(reference: Corpus, hypothesis: Corpus, *, tags: bool = False) -> list[Clip]:
    """Each labelled clip of the reference, in order. With `tags`, an answer may have no label."""
    if not reference.labels:
        raise KcatError(f"{reference.origin}: the reference has no labels")
    paired = pair_recordings(reference, hypothesis)
    clips, missing = [], []
    for recording in reference.recordings:
        asked = rows_by_clip(recording.spans)
        answers = _answers(asked, paired[recording.name]) if recording.name in paired else {}
        for times, rows in asked.items():
            if bare := [s for s in rows if s.label is None and (times or not reference.timed)]:
                raise KcatError(
                    f"{bare[0].where}: {_describe(bare[0])} has no label, not even '{OTHERS}'"
                )
            if not (judged := [span for span in rows if span.label not in (None, UNSURE)]):
                continue
            clip = Clip(judged[0], _labels(judged), tuple(answers.get(times, ())))
            if clip.answers if tags else clip.answered:
                clips.append(clip)
            else:
                missing.append(_describe(clip.span))
    if missing:
        raise KcatError(f"{hypothesis.origin}: no hypothesis for {some(missing)}")
    return clips


def _labels(rows: Iterable[Span]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s.label for s in rows if s.label and s.label != UNSURE))


def _answers(asked: dict[Times, list[Span]], hypothesis: Recording) -> dict[Times, list[Span]]:
    given = rows_by_clip(hypothesis.spans)
    if list(asked) == [None] and len(given) == 1:
        return {None: list(hypothesis.spans)}  # DCASE's scene results give times for a whole clip
    # A decoder clips a span that ends just past the audio, so its last offset may stand for more.
    end = round(max(span.offset or 0.0 for span in hypothesis.spans), 3)
    beyond = [wanted for wanted in asked if wanted and end < wanted[1] <= end + LATE]
    answers: dict[Times, list[Span]] = {}
    for times, rows in given.items():
        meant: list[Times] = [wanted for wanted in beyond if times == (wanted[0], end)]
        meant += [times] if times in asked else []
        if not meant and _labels(rows):
            raise KcatError(
                f"{rows[0].where}: {_describe(rows[0])} has no reference with these times; "
                "to score detected events, use --mode events"
            )
        answers |= dict.fromkeys(meant, rows)
    return answers


def _describe(span: Span) -> str:
    return f"'{span.name}'" + (f" at {span.onset:.3f}-{span.offset:.3f} s" if span.times else "")


def events_of(recording: Recording, duration: Callable[[], float | None]) -> list[Event]:
    """A recording's events. A label with no times covers it, and only that needs its duration.

    A `?` with no times becomes an event for each stretch that no other row covers.
    """
    events = []
    for span in recording.spans:
        times = span.times
        if span.label is None:
            if times:
                raise KcatError(f"{span.where}: {_describe(span)} has no label")
        elif times:
            events.append(Event(*times, span.label))
        elif span.label == UNSURE:
            judged = [s for s in recording.spans if s.label != UNSURE]
            events += [Event(*gap, UNSURE) for gap in uncovered(judged, math.inf)]
        elif span.label != OTHERS:
            if (seconds := duration()) is None:
                raise KcatError(
                    f"{span.where}: '{span.label}' covers all of '{span.name}', whose length is "
                    "unknown without its audio; give the label an onset and an offset"
                )
            events.append(Event(0.0, seconds, span.label))
    return events


def number_groups(reference: Corpus, names: Sequence[str]) -> Ints | None:
    """The group of each named recording, from 0; None if the reference gives no groups."""
    if not any(span.group for span in reference.spans):
        return None
    group_of = {recording.name: recording.group for recording in reference.recordings}
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(group_of[name], len(numbers)) for name in names])
