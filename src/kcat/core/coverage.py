"""The time in a recording that its rows do not cover, and the time that nobody has judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kcat.core.corpus import UNSURE, Span


def is_unjudged_rest(span: Span) -> bool:
    """Whether the span stands for all of its recording that no other row covers."""
    return span.label == UNSURE and span.times is None


def uncovered(spans: Sequence[Span], duration: float) -> Iterator[tuple[float, float]]:
    """The stretches of one recording with no label. A label with no times covers all of it."""
    reached = 0.0
    covered = sorted(span.times or (0.0, duration) for span in spans if span.label)
    for onset, offset in [*covered, (duration, duration)]:
        if (end := min(onset, duration)) > reached:
            yield reached, end
        reached = max(reached, offset)


def with_timed_rest(spans: Sequence[Span], duration: float) -> list[Span]:
    """One recording's spans, with an unjudged rest spelled out as the stretches that it means."""
    rows = [span for span in spans if not is_unjudged_rest(span)]
    if rest := next(filter(is_unjudged_rest, spans), None):
        rows += [replace(rest, onset=on, offset=off) for on, off in uncovered(rows, duration)]
    return sorted(rows, key=lambda span: span.onset or 0.0)
