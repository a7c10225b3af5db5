"""Reading a pipe with a time limit, which takes a thread where `select` knows only sockets."""

import threading
from collections import deque
from time import sleep
from typing import BinaryIO

from kcat.io.live.clock import uptime

CAPACITY = 1 << 20
"""Bytes that may wait to be taken. Beyond them, the writer has to wait."""
_READ = 1 << 18


class Reader:
    """Reads ahead in a daemon thread, and notes when the bytes came.

    The file must be unbuffered: Python aborts at exit if a thread holds a buffer's lock.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.taken = 0
        """Bytes so far."""
        self._bytes = bytearray()
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=4096)
        self._changed = threading.Condition()
        self._ended = False
        self._error: OSError | None = None
        threading.Thread(target=self._run, args=[file], name="pipe", daemon=True).start()

    def wait(self, count: int, timeout: float) -> bool:
        """Whether `count` bytes, or the end, came within so many seconds."""
        with self._changed:
            return self._changed.wait_for(lambda: len(self._bytes) >= count or self._ended, timeout)

    def peek(self, most: int) -> bytes:
        with self._changed:
            return bytes(self._bytes[:most])

    def take(self, most: int, unit: int = 1) -> bytes:
        """What is there, in whole units. A failure to read is raised after the last of it."""
        with self._changed:
            count = min(most, len(self._bytes)) // unit * unit
            if not count and self._error:
                raise self._error
            data = bytes(memoryview(self._bytes)[:count])
            del self._bytes[:count]
            self.taken += count
            self._changed.notify()
        return data

    def arrivals(self) -> list[tuple[int, float]]:
        """For each read since the last call, the bytes that had come in all, and the uptime."""
        return [self._arrivals.popleft() for _ in range(len(self._arrivals))]

    def close(self) -> None:
        """Read no more. What has come can still be taken."""
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _run(self, file: BinaryIO) -> None:
        try:
            while not self._ended and (data := file.read(_READ)) != b"":
                if data is None:  # whoever made the pipe left it non-blocking
                    sleep(0.01)
                else:
                    self._keep(data, uptime())
        except OSError as error:
            self._error = error
        finally:
            self.close()

    def _keep(self, data: bytes, at: float) -> None:
        with self._changed:
            if not self._ended:
                self._bytes += data
                self._arrivals.append((self.taken + len(self._bytes), at))
                self._changed.notify()
            self._changed.wait_for(lambda: len(self._bytes) < CAPACITY or self._ended)
