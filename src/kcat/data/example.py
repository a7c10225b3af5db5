"""One example: a range of an archive's frames, and what sounds in it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kcat.core.corpus import Span

_PIECE = 12_000
"""Frames that are read at once. A longer range is trained on as several."""


class FrameRange(NamedTuple):
    """Frames of one recording in the archive."""

    recording: int
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start

    def pieces(self, most: int = _PIECE) -> Iterator["FrameRange"]:
        for start in range(self.start, self.stop, most):
            yield FrameRange(self.recording, start, min(start + most, self.stop))


class Example(NamedTuple):
    whole: FrameRange
    variant: str
    group: str
    timed: bool
    """Its borders were labelled, so what lies around it in the recording is known too."""
    parts: tuple[FrameRange, ...]
    """Where it sounds, alone: not a clip's silence, nor where another class overlaps."""
    pauses: tuple[FrameRange, ...] = ()
    """A clip's silence, or the end of an event that the next of its kind follows at once."""
    span: Span | None = None
    """The row that labels it. The background of a timed recording has none."""
    checked: bool = False
    """A person picked out this very stretch, as background or amid audio that nobody judged."""
    tagged: bool = False
    """It is a clip with several labels, so its class sounds only somewhere in it."""


def spread(ranges: Sequence[FrameRange], most: int) -> Iterator[tuple[FrameRange, slice]]:
    """Every nth frame of the ranges, about `most` in all, as a slice of each that has any."""
    step, position = -(-sum(frames.length for frames in ranges) // most), 0
    for frames in ranges:
        if (first := -position % step) < frames.length:
            yield frames, slice(first, None, step)
        position += frames.length


def parts_of(items: Iterable[Example]) -> list[FrameRange]:
    return [piece for item in items for part in item.parts for piece in part.pieces()]


def pauses_of(items: Iterable[Example]) -> list[FrameRange]:
    return [piece for item in items for pause in item.pauses for piece in pause.pieces()]
