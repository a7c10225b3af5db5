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


class Sliding:
    """Makes a stream of a function whose output depends only on nearby input.

    Each `step` rows of input give a row of output, which may depend on `before` earlier and
    `after` later steps. `function` takes some rows, whose edges it treats as the edges of the
    recording, and the range of their steps that is wanted, which no false edge touches. That is a
    multiple of `batch` steps until the stream ends, and about `block` at most.
    """

    def __init__(
        self,
        function: Callable[[Floats, range], Floats],
        *,
        before: int = 0,
        after: int = 0,
        step: int = 1,
        block: int = 2048,
        batch: int = 1,
    ) -> None:
        self._function = function
        self._before, self._after, self._step = before, after, step
        self._block, self._batch = block, batch
        self._rows: Floats = np.empty(0, np.float32)
        self._done = 0  # steps at the head of _rows that serve as context only

    def push(self, rows: Floats) -> Iterator[Floats]:
        for arguments in self._ready(rows):
            yield self._function(*arguments)

    def flush(self) -> Iterator[Floats]:
        for arguments in self._parts(-(-len(self._rows) // self._step) - self._done):
            yield self._function(*arguments)

    def skip(self, rows: Floats) -> None:
        """Take more input, but leave out the output that it completes."""
        for _ in self._ready(rows):
            pass

    def _ready(self, rows: Floats) -> Iterator[tuple[Floats, range]]:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows
        ready = len(self._rows) // self._step - self._after - self._done
        if ready >= self._batch:
            yield from self._parts(ready - ready % self._batch)
        self._rows = self._rows.copy()  # the caller may reuse its buffer

    def _parts(self, ready: int) -> Iterator[tuple[Floats, range]]:
        while ready > 0:
            wanted = range(self._done, stop := self._done + min(ready, self._block))
            yield self._rows[: (stop + self._after) * self._step], wanted
            self._done = min(stop, self._before)
            self._rows = self._rows[(stop - self._done) * self._step :]
            ready -= len(wanted)


class Windowed(Sliding):
    """The same for a function that gives a row for every step of its argument, wanted or not."""

    def __init__(self, function: Callable[[Floats], Floats], **sizes: int) -> None:
        super().__init__(lambda rows, wanted: function(rows)[wanted.start : wanted.stop], **sizes)


class Joined(Sliding):
    """Works in small blocks, for the cache's sake, but yields one for each push."""

    def push(self, rows: Floats) -> Iterator[Floats]:
        return as_one(list(super().push(rows)))


class Mapped:
    """A stream that passes each block through a function."""

    def __init__(self, function: Callable[[Floats], Floats]) -> None:
        self._function = function

    def push(self, rows: Floats) -> Iterator[Floats]:
        yield self._function(rows)

    def flush(self) -> Iterator[Floats]:
        return iter(())


class Past:
    """The latest rows of a stream. Before its start, it is taken to have repeated its first."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._rows: Floats | None = None

    def joined(self, rows: Floats) -> Floats:
        """The next rows, after the `count` that came before them."""
        past = rows[:1].repeat(self._count, axis=0) if self._rows is None else self._rows
        joined = np.concatenate([past, rows])
        self._rows = joined[len(rows) :]
        return joined


class Primed:
    """A stream that first hears a made-up past, and drops what it makes of that.

    `past` turns the first `rows` rows, or fewer if there are no more, into exactly so many.
    `stream` makes one row of each `step`.
    """

    def __init__(
        self, stream: Stream, past: Callable[[Floats], Floats], rows: int, step: int
    ) -> None:
        self._stream, self._past, self._rows, self._surplus = stream, past, rows, rows // step
        self._start: list[Floats] | None = []

    def push(self, rows: Floats) -> Iterator[Floats]:
        if self._start is None:
            yield from self._trimmed(self._stream.push(rows))
            return
        self._start.append(rows.copy())
        if sum(map(len, self._start)) >= self._rows:
            yield from self._begin()

    def flush(self) -> Iterator[Floats]:
        yield from self._begin()
        yield from self._trimmed(self._stream.flush())

    def _begin(self) -> Iterator[Floats]:
        start, self._start = self._start, None
        if start and len(rows := np.concatenate(start)):
            yield from self.push(np.concatenate([self._past(rows[: self._rows]), rows]))

    def _trimmed(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            kept, self._surplus = block[self._surplus :], max(0, self._surplus - len(block))
            if len(kept):
                yield kept


class Blocks:
    """Makes a stream of a function that takes rows in blocks of a fixed size, each on its own.

    It gets up to `batch` whole blocks at once, and at the end whatever is left.
    """

    def __init__(self, function: Callable[[Floats], Floats], size: int, batch: int = 1) -> None:
        self._function, self._size, self._batch = function, size, batch
        self._rows: Floats = np.empty(0, np.float32)

    def push(self, rows: Floats) -> Iterator[Floats]:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows.copy()
        while ready := min(len(self._rows) // self._size, self._batch) * self._size:
            taken, self._rows = self._rows[:ready], self._rows[ready:]
            yield self._function(taken)

    def flush(self) -> Iterator[Floats]:
        if len(self._rows):
            yield self._function(self._rows)


class Pieces:
    """Gives rows again in pieces of one size. The last is never a sliver, but may be half more."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rows: Floats = np.empty(0, np.float32)

    def push(self, rows: Floats) -> Iterator[Floats]:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows.copy()
        while len(self._rows) >= 1.5 * self._size:
            piece, self._rows = self._rows[: self._size], self._rows[self._size :]
            yield piece

    def flush(self) -> Iterator[Floats]:
        yield self._rows


class Parallel:
    """Streams that take the same input and give as many rows, with their columns joined."""

    def __init__(self, *streams: Stream) -> None:
        self._streams = streams
        self._waiting: list[list[Floats]] = [[] for _ in streams]

    def push(self, rows: Floats) -> Iterator[Floats]:
        return self._join(stream.push(rows) for stream in self._streams)

    def flush(self) -> Iterator[Floats]:
        return self._join(stream.flush() for stream in self._streams)

    def _join(self, outputs: Iterable[Iterator[Floats]]) -> Iterator[Floats]:
        for waiting, blocks in zip(self._waiting, outputs, strict=True):
            waiting.extend(blocks)
        if ready := min(sum(map(len, waiting)) for waiting in self._waiting):
            columns = [np.concatenate(waiting) for waiting in self._waiting]
            self._waiting = [[block[ready:]] for block in columns]
            yield np.concatenate([block[:ready] for block in columns], axis=1)


class Chain:
    """Streams in series."""

    def __init__(self, *streams: Stream) -> None:
        self._streams: list[Stream] = [
            part
            for stream in streams
            for part in (stream._streams if isinstance(stream, Chain) else [stream])
        ]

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


class History:
    """A stream that passes rows on unchanged, and keeps them until it is told to forget."""

    def __init__(self) -> None:
        self._rows: Floats = np.empty(0, np.float32)
        self.stop = 0
        """The number of rows that have passed."""

    def push(self, rows: Floats) -> Iterator[Floats]:
        self.extend(rows)
        yield rows

    def flush(self) -> Iterator[Floats]:
        return iter(())

    def extend(self, rows: Floats) -> None:
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows
        self.stop += len(rows)

    def taken(self) -> Floats:
        """All the rows that it keeps, which it then forgets."""
        rows, self._rows = self._rows, self._rows[:0]
        return rows

    def rows(self, start: int, stop: int) -> Floats:
        """Rows by their numbers in the whole stream."""
        first = self.stop - len(self._rows)
        assert start >= first
        return self._rows[start - first : stop - first]

    def forget(self, before: float) -> None:
        if (surplus := before - (self.stop - len(self._rows))) >= 1:
            self._rows = self._rows[int(min(surplus, len(self._rows))) :]


def as_one(blocks: list[Floats]) -> Iterator[Floats]:
    """The blocks joined, or nothing if there are none."""
    return iter([np.concatenate(blocks)] if len(blocks) > 1 else blocks)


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
