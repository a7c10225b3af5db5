"""How far the jobs of one run have come, in memory that forked jobs share with their parent."""

import mmap
import os

from kcat.core.progress import Advance


class Tally:
    def __init__(self, count: int, advance: Advance) -> None:
        self._shares = memoryview(mmap.mmap(-1, 8 * max(count, 1))).cast("d")
        self._advance, self._shown, self._parent = advance, 0.0, os.getpid()

    def add(self, job: int, share: float) -> None:
        self._shares[job] = min(1.0, self._shares[job] + share)
        if os.getpid() == self._parent:
            self.show()

    def show(self) -> None:
        if (done := sum(self._shares)) > self._shown:
            self._advance(done - self._shown)
            self._shown = done
