"""Audio as it happens: standard input and the microphone."""

import io
import logging
import queue
import select
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from time import monotonic, sleep
from typing import Any, cast

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.stream import through
from kcat.io import audiomoth, extent, wav
from kcat.io.decoded import Decoded, finite, naming, silence, wrong_length
from kcat.io.mono import Downmix

log = logging.getLogger(__name__)

_BLOCK = 1 << 16
_POLL = 0.05
"""Seconds between looks at `stop`, while no audio comes."""
_BACKLOG = 30.0
"""Seconds of a microphone's audio that may wait for the decoder."""
_OTHER_FORMATS = (b"fLaC", b"OggS", b"FORM", b"RIFX", b"ID3", b".snd", b"caff", b"\x1aE\xdf\xa3")


class Live(ABC):
    """A source that is heard once, until it ends or is stopped."""

    def __init__(self, name: str, channel: int | None) -> None:
        self._name, self._channel = name, channel
        self._stopped, self.health, self._start = False, "ok", datetime.now().astimezone()
        self._pace = Pace(name)
        with naming(name):
            self._audio = self._open()
        self.rate = self._audio.rate

    def blocks(self) -> Iterator[Floats]:
        """float32 blocks of shape (samples,), each as soon as it is there."""
        with naming(self._name):
            for block in through(Downmix(self._channel, self._name), self._audio.blocks):
                self._pace.heard(len(block) / self.rate)
                yield block

    def time_at(self, seconds: float) -> datetime:
        return self._start + timedelta(seconds=seconds)

    def stop(self) -> None:
        """Make `blocks` end. Safe in a signal handler, and from another thread."""
        self._stopped = True

    @abstractmethod
    def _open(self) -> Decoded: ...


def standard_input(rate: int | None = None, channel: int | None = None) -> Live:
    """WAV on standard input, or else raw 16-bit mono at `rate`. Waits for the first bytes."""
    return _Pipe(rate, channel)


def microphone(
    device: str | int | None = None, rate: int | None = None, channel: int | None = None
) -> Live:
    """An input device, by number or part of its name, at `rate` or else its own."""
    return _Microphone(device, rate, channel)


class Pace:
    """Warns when audio is taken more slowly than it was recorded.

    The lag is wall time less audio time. A piped file soon drives it below zero, also after a
    stall. A live source cannot, so its lag lasts, or is still there when the input runs dry.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._due = monotonic()  # when the audio so far would end, played in real time
        self._late_since: float | None = None
        self._limit = 1.0

    def heard(self, seconds: float) -> None:
        self._due += seconds
        now = monotonic()
        if now - self._due <= self._limit:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = now
        elif now - self._late_since > 1:
            self._warn(now - self._due)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around a wait for input: time that the source takes is no lag of ours."""
        if (lag := monotonic() - self._due) > self._limit:
            self._warn(lag)
        yield
        self._due = max(self._due, monotonic())

    def _warn(self, lag: float) -> None:
        self._limit = 2 * lag
        log.warning(
            "%s: decoding fell %.1f s behind real time; a live source may lose audio",
            self._name,
            lag,
        )


class _Pipe(Live):
    def __init__(self, rate: int | None, channel: int | None) -> None:
        self._raw_rate = rate
        self._file = cast(io.BufferedReader, sys.stdin.buffer)
        super().__init__("standard input", channel)

    def _open(self) -> Decoded:
        if self._file.isatty():
            raise KcatError("it is a terminal; pipe audio in, as from `arecord -f cd`")
        start = wav.take(self._read, 12)
        if len(start) < 2:
            raise KcatError("it is empty")
        if wav.is_wav(start):
            header, start = wav.read_header(self._read), b""
            if not header.plain:
                raise KcatError("this WAV is compressed; send integer or float samples")
            if self._raw_rate not in (None, header.rate):
                log.warning("--rate is ignored: the WAV header says %d Hz", header.rate)
            if audiomoth.is_triggered(header):
                self._warn("a triggered AudioMoth file loses its pauses in a pipe; decode the file")
            header = replace(header, size=header.size or None)  # to a pipe, 0 is a placeholder
        elif start.startswith(_OTHER_FORMATS) or start[4:8] == b"ftyp":
            raise KcatError("it is neither WAV nor raw; pipe it through `ffmpeg -i - -f wav -`")
        elif self._raw_rate is None:
            raise KcatError("it has no WAV header; for raw 16-bit mono samples, give --rate")
        else:
            header = wav.Header(wav.PCM, 1, self._raw_rate, 2)
        return Decoded(header.rate, header.channels, None, self._samples(header, start))

    def _samples(self, header: wav.Header, head: bytes) -> Iterator[Floats]:
        size = 0
        for block in wav.samples(self._read, header, block=_BLOCK * header.channels, head=head):
            size += len(block) * header.stride
            yield block
        if self._stopped:
            return
        if not size:
            raise KcatError("it holds no audio")
        if header.size and size + header.stride <= header.size:
            self._warn(wrong_length(size, header.size))
        elif header.size and self._ready(0):
            rest = wav.take(self._read, extent.PEEK)
            if wav.is_wav(rest):
                self._warn(extent.JOINED)
            elif len(rest) == extent.PEEK and any(rest) and not extent.is_tag(rest):
                self._warn(wrong_length(size + len(rest), size))
                # The bytes of a sample that the stated length splits are gone.
                head = rest[-header.size % header.stride :]
                yield from self._samples(replace(header, size=None), head)

    def _warn(self, fault: str) -> None:
        log.warning("%s: %s", self._name, fault)

    def _read(self, most: int) -> bytes:
        """Wait for some bytes, then take all that are there."""
        if most and not self._ready(0):
            with self._pace.waiting():
                while not (self._stopped or self._ready(_POLL)):
                    pass
        parts = []
        while most and not self._stopped and self._ready(0) and (part := self._file.read1(most)):
            parts.append(part)
            most -= len(part)
        return b"".join(parts)

    def _ready(self, timeout: float) -> bool:
        return self._file.seekable() or bool(select.select([self._file], [], [], timeout)[0])


class _Microphone(Live):
    def __init__(self, device: str | int | None, rate: int | None, channel: int | None) -> None:
        self._device = int(device) if isinstance(device, str) and device.isdecimal() else device
        self._asked_rate = rate
        self._queue: queue.SimpleQueue[tuple[int, Floats]] = queue.SimpleQueue()
        # Each count has one writer: the sound card's thread, but for `_taken`.
        self._queued = self._taken = self._lost = 0
        self._expected: float | None = None
        super().__init__("microphone", channel)

    def _open(self) -> Decoded:
        try:
            import sounddevice
        except OSError as error:
            raise KcatError(
                "PortAudio is missing (Debian: apt install libportaudio2); "
                "or pipe audio in: arecord -f cd | kcat listen MODEL -"
            ) from error
        try:
            device = sounddevice.query_devices(self._device, "input")
        except (ValueError, sounddevice.PortAudioError) as error:
            inputs = [d["name"] for d in sounddevice.query_devices() if d["max_input_channels"]]
            found = f"{error}; the inputs are {', '.join(inputs)}"
            raise KcatError(found if inputs else "this computer has no sound input") from error
        rate = self._asked_rate or round(device["default_samplerate"])
        # ALSA's virtual devices claim dozens of channels.
        channels = min(device["max_input_channels"], max(2, (self._channel or 0) + 1))
        return Decoded(rate, channels, None, self._record(sounddevice, channels))

    def _record(self, sounddevice: Any, channels: int) -> Iterator[Floats]:
        try:
            with sounddevice.InputStream(
                device=self._device,
                samplerate=self.rate,
                channels=channels,
                dtype="float32",
                callback=self._receive,
            ) as stream:
                self._pace = Pace(self._name)
                while not self._stopped:
                    yield from self._drain(channels)
                    if self._queue.empty():
                        if not stream.active:
                            raise KcatError("the device stopped; was it unplugged?")
                        with self._pace.waiting():
                            sleep(0.01)
        except sounddevice.PortAudioError as error:
            raise KcatError(f"cannot record at {self.rate} Hz: {error.args[0]}") from error
        yield from self._drain(channels)

    def _drain(self, channels: int) -> Iterator[Floats]:
        """What is waiting, up to a block, after silence for any audio that was lost before it."""
        pieces: list[Floats] = []
        length = 0
        while length < _BLOCK and not self._queue.empty():
            lost, piece = self._queue.get()
            if lost:
                log.warning("microphone: %.2f s were lost, and count as silence", lost / self.rate)
                yield from pieces
                yield from silence(lost, channels)
                pieces = []
            pieces.append(piece)
            length += len(piece)
        self._taken += length
        if pieces:
            yield finite(np.concatenate(pieces))

    def _receive(self, samples: Floats, length: int, time: Any, status: Any) -> None:
        start = time.inputBufferAdcTime or monotonic()  # some hosts give no time
        if status.input_overflow and self._expected is not None:
            self._lost += max(1, round((start - self._expected) * self.rate))
        self._expected = start + length / self.rate
        # Once full, let half drain: one long gap harms less than a gap in every buffer.
        if self._queued - self._taken > (_BACKLOG / 2 if self._lost else _BACKLOG) * self.rate:
            self._lost += length
        else:
            self._queue.put((self._lost, samples.copy()))
            self._queued, self._lost = self._queued + length, 0
