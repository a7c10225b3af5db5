"""One opening of a sound card: its buffers, from PortAudio's thread to the caller's."""

import queue
from time import monotonic
from typing import Any, NamedTuple

from kcat.core.arrays import Floats
from kcat.io.live.clock import uptime

_BACKLOG = 30.0
"""Seconds of audio that may wait for the decoder."""
_LONGEST_OVERFLOW = 30.0
"""Seconds. A longer one was a sleep of the computer, which needs no silence in its place."""


class Buffer(NamedTuple):
    lost: int
    """Samples that were lost just before these."""
    samples: Floats
    """Shape (samples, channels)."""
    arrival: float
    """The uptime."""


class Capture:
    """Records from when it is made until it is closed."""

    def __init__(self, sounddevice: Any, device: int, rate: int, channels: int) -> None:
        self.rate, self.channels = rate, channels
        self._queue: queue.SimpleQueue[Buffer] = queue.SimpleQueue()
        # Each count has one writer: the sound card's thread, but for `_taken`.
        self._queued = self._taken = self._lost = 0
        self._expected: float | None = None
        self._stream = sounddevice.InputStream(
            device=device,
            samplerate=rate,
            channels=channels,
            dtype="float32",
            callback=self._receive,
        )
        try:
            self._stream.start()
        except sounddevice.PortAudioError:
            self.close()
            raise

    @property
    def active(self) -> bool:
        return bool(self._stream.active)

    def take(self, most: int, timeout: float = 0) -> list[Buffer]:
        """The buffers that wait, up to about `most` samples. Waits so long for the first."""
        buffers, goal = [], self._taken + most
        try:
            while self._taken < goal:
                buffers.append(self._queue.get(timeout=timeout))
                self._taken, timeout = self._taken + len(buffers[-1].samples), 0
        except queue.Empty:
            pass
        return buffers

    def close(self) -> None:
        """Stop recording. What has come can still be taken."""
        self._stream.close()

    def _receive(self, samples: Floats, length: int, time: Any, status: Any) -> None:
        start = time.inputBufferAdcTime or monotonic()  # some hosts give no time
        if status.input_overflow and self._expected is not None:
            gap = start - self._expected
            self._lost += max(1, round(gap * self.rate)) if gap < _LONGEST_OVERFLOW else 0
        self._expected = start + length / self.rate
        # Once full, let half drain: one long gap harms less than a gap in every buffer.
        if self._queued - self._taken > (_BACKLOG / 2 if self._lost else _BACKLOG) * self.rate:
            self._lost += length
        else:
            self._queue.put(Buffer(self._lost, samples.copy(), uptime()))
            self._queued, self._lost = self._queued + length, 0
