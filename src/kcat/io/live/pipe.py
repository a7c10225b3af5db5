"""Audio on standard input."""

import sys
from collections.abc import Iterator

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.stream import through
from kcat.io import extent, pcm, wav
from kcat.io.decoded import wrong_length
from kcat.io.live import layout
from kcat.io.live.base import BLOCK, HEARTBEAT, Live
from kcat.io.live.reader import Reader
from kcat.io.mono import Downmix

ENDLESS_RECORDER = "arecord -t au -f cdr"
"""arecord ends a WAV at 2 GiB, but never an AU. `cdr` is `cd` in AU's byte order."""

_OTHER_FORMATS = (b"fLaC", b"OggS", b"FORM", b"RIFX", b"ID3", b"caff", b"\x1aE\xdf\xa3")


class Pipe(Live):
    def __init__(
        self, rate: int | None, channel: int | None, channels: int | None, encoding: str | None
    ) -> None:
        self._channel = channel
        self._raw_rate, self._raw_channels = rate, channels
        self._raw_encoding = None if encoding is None else pcm.format_named(encoding)
        super().__init__("standard input")

    def _open(self) -> int:
        file = sys.stdin.buffer
        if file.isatty():
            raise KcatError(f"it is a terminal; pipe audio in, as from `{ENDLESS_RECORDER}`")
        self._reader = Reader(getattr(file, "raw", file))
        self._layout = self._read_layout()
        self._header_size = self._reader.taken
        return self._layout.rate

    def _read_layout(self) -> layout.Layout:
        while not self._wait(12):
            pass
        start = self._reader.peek(12)
        if len(start) < 2:
            self._reader.take(0)  # raises the cause, if reading failed
            raise KcatError("it is empty")
        if wav.is_wav(start):
            kind, found = "WAV", layout.of_wav(self._read, self._warn)
        elif layout.is_au(start):
            kind, found = "AU", layout.of_au(self._read)
        elif start.startswith(_OTHER_FORMATS) or start[4:8] == b"ftyp":
            raise KcatError("it is not WAV, AU or raw; pipe it through `ffmpeg -i - -f wav -`")
        elif self._raw_rate is None:
            raise KcatError(
                "it has no WAV or AU header; for raw samples, give --rate, and unless they are "
                "16-bit mono, --raw-format and --raw-channels"
            )
        else:
            return layout.raw(
                self._raw_rate, self._raw_channels or 1, self._raw_encoding or "s16le"
            )
        if self._raw_rate not in (None, found.rate):
            self._warn(f"--rate is ignored: the {kind} header says {found.rate} Hz")
        if self._raw_channels or self._raw_encoding:
            self._warn(f"--raw-channels and --raw-format are ignored: the {kind} header gives both")
        return found

    def _blocks(self) -> Iterator[Floats]:
        try:
            yield from through(Downmix(self._channel, self._name), self._all_samples())
        finally:
            self._reader.close()

    def _all_samples(self) -> Iterator[Floats]:
        """The stated length, and any audio past it."""
        stated, stride = self._layout.size, self._layout.stride
        yield from self._samples(stated or sys.maxsize)
        if self._stopped:
            return
        size = self._reader.taken - self._header_size
        if not size:
            raise KcatError("it holds no audio")
        if (limit := self._layout.placeholder) and abs(limit - size) < stride:
            raise KcatError(
                f"the recorder stopped after {limit / 2**30:.0f} GiB, the most that it puts in a "
                f"WAV; `{ENDLESS_RECORDER}` never stops"
            )
        if stated and size + stride <= stated:
            self._warn(wrong_length(size, stated))
        elif stated and self._wait(stated - size + extent.PEEK):
            rest = self._reader.peek(stated - size + extent.PEEK)[stated - size :]
            if wav.is_wav(rest) or layout.is_au(rest):
                self._warn(extent.JOINED)
            elif len(rest) == extent.PEEK and any(rest) and not extent.is_tag(rest):
                self._warn(wrong_length(stated + len(rest), stated))
                yield from self._samples(sys.maxsize)

    def _samples(self, size: int) -> Iterator[Floats]:
        """Up to `size` bytes, in blocks (samples, channels) of all that has come."""
        channels, stride = self._layout.channels, self._layout.stride
        while size >= stride:
            if not self._wait(stride):
                yield np.empty((0, channels), np.float32)
                continue
            if not (data := self._reader.take(min(size, BLOCK * stride), stride)):
                return
            size -= len(data)
            for total, at in self._reader.arrivals():
                if total > self._header_size:
                    self._clock.arrived((total - self._header_size) / stride / self.rate, at)
            yield self._finite(self._layout.to_float(data)).reshape(-1, channels)

    def _read(self, most: int) -> bytes:
        while not self._wait(1):
            pass
        return self._reader.take(most)

    def _wait(self, count: int) -> bool:
        """Whether `count` bytes, or the end, came within a heartbeat."""
        if self._stopped:
            self._reader.close()
        if self._reader.wait(count, 0):
            return True
        with self._pace.waiting():
            return self._reader.wait(count, HEARTBEAT)
