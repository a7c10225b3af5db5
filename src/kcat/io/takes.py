"""A new recording in a class folder, written as it comes."""

import os
import re
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import CannotWrite
from kcat.io import wav
from kcat.io.atomic import writing

CLIPPING = 0.99
"""A sample this large is at full scale, even in 8 bits."""
DEAD = 2 / 32768
"""Samples that span no more than this are digital silence, or its dither."""

_NUMBERED = re.compile(r"take-([0-9]{1,9})\.")


def require_writable(folder: Path) -> None:
    """Refuse a folder that can hold no take, before anyone has made the sound."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise CannotWrite(folder, f"{existing.name} is no folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise CannotWrite(folder, "the folder is read-only")


class Take:
    """A 16-bit mono WAV under a name that was free.

    Until it is closed its header states no length, so whatever a crash leaves can be read.
    """

    def __init__(self, folder: Path, rate: int) -> None:
        self._rate = rate
        self.length = self.clipped = 0
        """Samples: in all, and at full scale."""
        self._low, self._high = 1.0, -1.0
        with writing(folder):
            self.path, self._file = _create(folder)

    @property
    def seconds(self) -> float:
        return self.length / self._rate

    @property
    def peak(self) -> float:
        return max(self._high, -self._low)

    @property
    def dead(self) -> bool:
        return self._high - self._low <= DEAD

    def write(self, samples: Floats) -> None:
        """Add at least one sample."""
        data = np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes()
        if not self.length:
            data = wav.mono_header(self._rate, None) + data
        with writing(self.path):
            while data:
                data = data[self._file.write(data) :]
        self.length += len(samples)
        self.clipped += int(np.count_nonzero(np.abs(samples) >= CLIPPING))
        self._low = min(self._low, float(samples.min()))
        self._high = max(self._high, float(samples.max()))

    def close(self) -> None:
        """State the length, and leave out what a failed write left behind."""
        header = wav.mono_header(self._rate, 2 * self.length)
        with writing(self.path), self._file as file:
            file.truncate(len(header) + 2 * self.length)
            file.seek(0)
            file.write(header)
            os.fsync(file.fileno())

    def delete(self) -> None:
        self._file.close()
        self.path.unlink(missing_ok=True)


def _create(folder: Path) -> tuple[Path, BinaryIO]:
    """The next number. A label file keeps its number too, so that it labels no new audio."""
    folder.mkdir(parents=True, exist_ok=True)
    matches = (_NUMBERED.match(path.name) for path in folder.iterdir())
    numbers = count(1 + max((int(match[1]) for match in matches if match), default=0))
    while True:
        path = folder / f"take-{next(numbers):03}.wav"
        try:
            return path, path.open("xb", buffering=0)
        except FileExistsError:  # another recorder was quicker
            continue
