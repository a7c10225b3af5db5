"""Streams: batch and live processing are the same code, fed blocks of different sizes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np

from kcat.core.arrays import Floats


class Stream(Protocol):
    """Turns rows into rows. How the input is cut into blocks does not change the output."""

    def push(self, rows: Floats) -> Iterator[Floats]:
        """Take more input and yield the blocks that it completes. Exhaust the iterator."""

    def flush(self) -> Iterator[Floats]:
        """End the input and yield the rest."""


class Overlap:
    """Makes a stream of a function whose output depends only on nearby input.

    `function` maps n input rows to ceil(n / step) output rows, and treats the edges of its
    argument as the edges of the recording. Each output row may depend on `before` earlier and
    `after` later steps. The stream calls it on overlapping blocks, of about `block` steps at
    most, and drops the rows that a false edge has touched.
    """

    def __init__(
        self,
        function: Callable[[Floats], Floats],
        *,
        before: int = 0,
        after: int = 0,
        step: int = 1,
        block: int = 2048,
    ) -> None:
        self._function = function
        self._before, self._after, self._step, self._block = before, after, step, block
        self._rows: Floats = np.empty(0, np.float32)
        self._done = 0  # steps at the head of _rows that serve as context only

    def push(self, rows: Floats) -> Iterator[Floats]:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows
        yield from self._emit(len(self._rows) // self._step - self._after - self._done)
        self._rows = self._rows.copy()  # the caller may reuse its buffer

    def flush(self) -> Iterator[Floats]:
        yield from self._emit(-(-len(self._rows) // self._step) - self._done)

    def _emit(self, ready: int) -> Iterator[Floats]:
        while ready > 0:
            count = min(ready, self._block)
            stop = self._done + count
            output = self._function(self._rows[: (stop + self._after) * self._step])
            output = output[self._done : stop]
            self._done = min(stop, self._before)
            self._rows = self._rows[(stop - self._done) * self._step :]
            ready -= count
            yield output


class Chain:
    """Streams in series."""

    def __init__(self, *streams: Stream) -> None:
        self._streams = streams

    def push(self, rows: Floats) -> Iterator[Floats]:
        blocks: Iterator[Floats] = iter([rows])
        for stream in self._streams:
            blocks = _feed(stream, blocks)
        return blocks

    def flush(self) -> Iterator[Floats]:
        blocks: Iterator[Floats] = iter([])
        for stream in self._streams:
            blocks = through(stream, blocks)
        return blocks


class Joined:
    """A stream that works in small blocks, for the cache's sake, but yields one for each push."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def push(self, rows: Floats) -> Iterator[Floats]:
        if blocks := list(self._stream.push(rows)):
            yield np.concatenate(blocks)

    def flush(self) -> Iterator[Floats]:
        return self._stream.flush()


def through(stream: Stream, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """A whole recording through a stream, block by block."""
    yield from _feed(stream, blocks)
    yield from stream.flush()


def whole(stream: Stream, rows: Floats) -> Floats:
    """A recording that fits in memory through a stream."""
    return np.concatenate(list(through(stream, [rows])))


def _feed(stream: Stream, blocks: Iterable[Floats]) -> Iterator[Floats]:
    for block in blocks:
        yield from stream.push(block)
