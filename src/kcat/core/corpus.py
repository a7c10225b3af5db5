"""Recordings, the labelled spans in them, and the events that a decoder finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kcat.core.errors import KcatError, some
from kcat.core.options import option

OTHERS = "others"
"""The background class."""
UNSURE = "?"
"""The label of time that nobody has judged, which is neither an event nor background. With no
times, it stands for all of a recording that no other row covers."""
OVERHANG = 0.05
"""Seconds by which a label may end past its audio: rounding, or one frame of a lossy codec."""
LATE = 3.0
"""The most seconds by which it may, with a warning: a detector's last window, or a clip that was
cut short."""


@dataclass(frozen=True, slots=True)
class Event:
    """A sound that was heard from `onset` to `offset`, in seconds."""

    onset: float
    offset: float
    label: str
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class Span:
    """One row of a source or a hypothesis: a whole recording, or a timed part of one.

    A span with no times is the whole recording. In a timed corpus, a span with neither times
    nor label stands for a recording in which nothing happens.
    """

    name: str
    """The recording, as the source names it."""
    path: Path
    """Where its audio is, absolute. The file need not exist for scoring."""
    label: str | None = None
    onset: float | None = None
    offset: float | None = None
    group: str | None = None
    fold: str | None = None
    confidence: float | None = None
    origin: str = ""
    """`file:line` of the row, for messages."""
    extra: tuple[str | float | None, ...] = ()
    """The values of further columns, such as a decoder's runners-up."""

    @property
    def times(self) -> tuple[float, float] | None:
        return None if self.onset is None or self.offset is None else (self.onset, self.offset)

    @property
    def where(self) -> str:
        """The row if there is one, else the file: how a message points at this span."""
        return self.origin or str(self.path)


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file, with every span that a corpus has in it."""

    name: str
    path: Path
    spans: tuple[Span, ...]
    group: str
    """What no split may separate: the spans' group, or else the recording itself.

    Groups that meet in one recording are one group, which has the name of one of them.
    """

    @property
    def fold(self) -> str:
        """The fold that the source gives it. All its spans must agree on one."""
        folds = sorted({span.fold for span in self.spans if span.fold})
        if len(folds) != 1:
            raise KcatError(
                f"{self.spans[0].where}: {self.name} must be in one fold, and is in "
                f"{some(folds) or 'none'}; {option('folds')} makes new ones"
            )
        return folds[0]


@dataclass(frozen=True)
class Corpus:
    """The spans of a source or a hypothesis, sorted so that file order never matters."""

    spans: tuple[Span, ...]
    origin: str = ""
    """The source as the user named it, for messages."""
    timed: bool = False
    """The source has onsets and offsets, so time that no label covers is `others`."""
    events: bool = False
    """The source calls itself a list of events (`event_label`), not labels of given spans."""

    def __post_init__(self) -> None:
        ordered = sorted(
            self.spans, key=lambda s: (s.name, s.onset or 0.0, s.offset or 0.0, s.label or "")
        )
        object.__setattr__(self, "spans", tuple(ordered))

    @cached_property
    def recordings(self) -> tuple[Recording, ...]:
        by_name: dict[str, list[Span]] = {}
        for span in self.spans:
            by_name.setdefault(span.name, []).append(span)
        groups = _joined_groups(by_name)
        return tuple(
            Recording(name, spans[0].path, tuple(spans), groups[name])
            for name, spans in by_name.items()
        )

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Those that name a class or a variant."""
        return tuple(sorted({span.label for span in self.spans if span.label} - {UNSURE}))

    @property
    def is_recognised(self) -> bool:
        """Whether every label has a confidence, as a recogniser's have."""
        return bool(self.labels) and all(s.confidence is not None for s in self.spans if s.label)

    def require_labels(self) -> None:
        """Refuse a span that is no example of anything. A timed recording may have no event."""
        for span in self.spans:
            if span.label is None and (span.times or not self.timed):
                remedy = f"give it one, or '{OTHERS}' for none of the classes"
                remedy = remedy if self.labels else "use class folders or a label table"
                raise KcatError(f"{span.where}: it has no label; {remedy}")

    def with_spans(self, spans: Iterable[Span]) -> "Corpus":
        return replace(self, spans=tuple(spans))

    def with_joined_groups(self, sets: Sequence[Sequence[Recording]]) -> "Corpus":
        """The corpus in which each set of recordings, with all of their groups, is one group."""
        if not sets:
            return self
        joined = _unions([recording.group for recording in members] for members in sets)
        return self.with_spans(
            replace(span, group=joined[recording.group]) if recording.group in joined else span
            for recording in self.recordings
            for span in recording.spans
        )


def _joined_groups(by_name: dict[str, list[Span]]) -> dict[str, str]:
    """Each recording's group, as groups that share a recording are one."""
    first = {name: spans[0].group or name for name, spans in by_name.items()}
    joined = _unions(
        [first[name], *sorted({span.group for span in spans if span.group} - {first[name]})]
        for name, spans in by_name.items()
    )
    return {name: joined.get(group, group) for name, group in first.items()}


def _unions(sets: Iterable[Sequence[str]]) -> dict[str, str]:
    """One name for all that sets of several members link, by member. This is union-find."""
    parent: dict[str, str] = {}

    def root(member: str) -> str:
        while (above := parent.setdefault(member, member)) != member:
            parent[member] = parent[above]
            member = parent[member]
        return member

    for first, *others in sets:
        for member in others:
            parent[root(member)] = root(first)
    return {member: root(member) for member in parent}


def relabelled(spans: Iterable[Span], names: dict[str, str]) -> list[Span]:
    """The spans with each label that `names` lists replaced by its new name."""
    return [replace(s, label=names[s.label]) if s.label in names else s for s in spans]


def merge_overlaps(corpus: Corpus) -> Corpus:
    """Make one span of those of one class that overlap. Spans that only touch stay apart."""
    merged: list[Span] = []
    latest: dict[tuple[str, str], int] = {}
    whole = {(span.name, span.label) for span in corpus.spans if span.times is None}
    for span in corpus.spans:
        if span.label is None:
            merged.append(span)
        elif span.times is None or (span.name, span.label) not in whole:
            index = latest.get((span.name, span.label))
            if index is not None and (joined := _joined(merged[index], span)):
                merged[index] = joined
            else:
                latest[span.name, span.label] = len(merged)
                merged.append(span)
    return corpus.with_spans(merged)


def _joined(first: Span, second: Span) -> Span | None:
    """The union of two spans in order, if they overlap."""
    if first.times is None or second.times is None:
        return first
    if second.times[0] < first.times[1] or second.times[0] == first.times[0]:
        return replace(first, offset=max(first.times[1], second.times[1]))
    return None
