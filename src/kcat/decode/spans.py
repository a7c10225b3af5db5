"""Handing each of a recording's spans its frames, in one pass."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kcat.core.arrays import Floats
from kcat.core.corpus import UNSURE, Corpus, Recording, Span
from kcat.core.stream import through
from kcat.metrics.pairing import rows_by_clip
from kcat.systems.base import ClipReader, Model

R = TypeVar("R")


def clips_of(corpus: Corpus, recording: Recording) -> list[Span]:
    """One row for each clip or span, however many labels it has.

    In a timed table, a row with neither times nor a class stands for no span.
    """
    spans = [s for s in recording.spans if s.times or s.label not in (None, UNSURE)]
    return [rows[0] for rows in rows_by_clip(spans if corpus.timed else recording.spans).values()]


def read_spans(
    model: Model,
    frames: Iterable[Floats],
    spans: Sequence[tuple[float, float]],
    new_reader: Callable[[], ClipReader[R]],
) -> list[R]:
    """What a new reader makes of each span's prepared frames. The spans are sorted by onset."""
    endless = 1 << 62
    waiting = deque((at, *model.front_end.frames(*span, endless)) for at, span in enumerate(spans))
    reading: list[tuple[int, int, int, ClipReader[R]]] = []
    finished: dict[int, R] = {}
    position = 0
    for block in through(model.prepare(), frames):
        end = position + len(block)
        while waiting and waiting[0][1] < end:
            reading.append((*waiting.popleft(), new_reader()))
        for at, start, stop, reader in reading:
            reader.push(block[max(0, start - position) : stop - position])
            if stop <= end:
                finished[at] = reader.finish()
        reading, position = [entry for entry in reading if entry[2] > end], end
    for at, start, stop in waiting:  # they start in the last half of the last frame
        reading.append((at, start, stop, reader := new_reader()))
        reader.push(block[-1:])
    finished |= {at: reader.finish() for at, _, _, reader in reading}
    return [finished[at] for at in range(len(spans))]
