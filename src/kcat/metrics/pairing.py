"""Laying a hypothesis beside its reference, clip by clip or recording by recording."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Ints
from kcat.core.corpus import OTHERS, OVERHANG, Corpus, Event, Recording, Span
from kcat.core.errors import KcatError, some
from kcat.core.names import NameIndex

_Times: TypeAlias = tuple[float, float] | None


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


def pair_clips(reference: Corpus, hypothesis: Corpus) -> list[tuple[Span, str, str]]:
    """Each labelled span of the reference, in order, with its label and the hypothesised one."""
    if not reference.labels:
        raise KcatError(f"{reference.origin}: the reference has no labels")
    paired = pair_recordings(reference, hypothesis)
    clips, missing = [], []
    for recording in reference.recordings:
        answers = _answers(recording, paired[recording.name]) if recording.name in paired else {}
        for span in recording.spans:
            if span.label is None:
                if span.times or not reference.timed:
                    raise KcatError(f"{span.where}: {_describe(span)} has no label")
            elif (answer := answers.get(_milliseconds(span))) is None:
                missing.append(_describe(span))
            else:
                clips.append((span, span.label, answer))
    if missing:
        raise KcatError(f"{hypothesis.origin}: no hypothesis for {some(missing)}")
    return clips


def _answers(reference: Recording, hypothesis: Recording) -> dict[_Times, str]:
    asked = {_milliseconds(span) for span in reference.spans}
    # DCASE's scene results give times even for a whole clip.
    whole = asked == {None} and len(hypothesis.spans) == 1
    # A decoder clips a span that ends just past the audio, so its last offset may stand for more.
    end = round(max(span.offset or 0.0 for span in hypothesis.spans), 3)
    beyond = [wanted for wanted in asked if wanted and end < wanted[1] <= end + OVERHANG + 0.001]
    answers: dict[_Times, str] = {}
    for span in hypothesis.spans:
        times = None if whole else _milliseconds(span)
        if span.label is None:
            continue
        meant: list[_Times] = [wanted for wanted in beyond if times == (wanted[0], end)]
        meant += [times] if times in asked else []
        if not meant:
            raise KcatError(
                f"{span.where}: {_describe(span)} has no reference with these times; "
                "to score detected events, use --mode events"
            )
        if any(answers.setdefault(wanted, span.label) != span.label for wanted in meant):
            raise KcatError(f"{span.where}: a second hypothesis for {_describe(span)}")
    return answers


def _milliseconds(span: Span) -> _Times:
    times = span.times
    return times and (round(times[0], 3), round(times[1], 3))


def _describe(span: Span) -> str:
    return f"'{span.name}'" + (f" at {span.onset:.3f}-{span.offset:.3f} s" if span.times else "")


def events_of(recording: Recording, duration: Callable[[], float | None]) -> list[Event]:
    """A recording's events. A label with no times covers it, and only that needs its duration."""
    events = []
    for span in recording.spans:
        times = span.times
        if span.label is None:
            if times:
                raise KcatError(f"{span.where}: {_describe(span)} has no label")
        elif times:
            events.append(Event(*times, span.label))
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
