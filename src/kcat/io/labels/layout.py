"""The columns of a table that is being written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kcat.core.corpus import Corpus, Span
from kcat.io.labels.times import write_time


class Number(str):
    """A cell that holds a number, which no format quotes or escapes."""


@dataclass(frozen=True)
class Layout:
    timed: bool
    events: bool
    fields: Sequence[str] = ()
    """The attributes of a span that follow its label."""
    extra: Sequence[str] = ()
    """The names of the values in `Span.extra`."""

    @classmethod
    def of(cls, corpus: Corpus) -> "Layout":
        """The columns that a corpus has values for."""
        optional = "confidence", "group", "fold"
        used = [key for key in optional if any(getattr(s, key) is not None for s in corpus.spans)]
        return cls(corpus.timed, corpus.events, used)

    @property
    def header(self) -> list[str]:
        times = ["onset", "offset"] if self.timed else []
        label = "event_label" if self.events else "label"
        return ["filename", *times, label, *self.fields, *self.extra]

    def row(self, span: Span) -> list[str | None]:
        times = [span.onset, span.offset] if self.timed else []
        written = (None if time is None else Number(write_time(time)) for time in times)
        return [span.name, *written, span.label, *self.details(span)]

    def details(self, span: Span) -> list[str | None]:
        """The cells that follow the label."""
        extra = span.extra or [None] * len(self.extra)
        return [_cell(value) for value in (*(getattr(span, f) for f in self.fields), *extra)]


def _cell(value: str | float | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if not math.isfinite(value):
        return None
    return Number(value if isinstance(value, int) else f"{value:.3f}")
