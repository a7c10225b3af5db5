"""Random access to audio in flat memory."""

import hashlib
import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Span
from kcat.core.errors import CannotWrite
from kcat.corpora.signals import rms
from kcat.io.atomic import replacing
from kcat.io.audio import read_blocks
from kcat.io.files import Version

_BLOCK = 2**20


@dataclass(frozen=True)
class Spool:
    """Decodes a recording when first asked for it, to raw samples in a folder that jobs share."""

    folder: Path
    rate: int
    versions: dict[Path, Version | None]
    """Of the recordings, when they were checked."""
    _levels: dict[Span, float] = field(default_factory=dict)

    def length(self, span: Span) -> int:
        start, stop = self._bounds(span)
        return stop - start

    def read(self, span: Span, start: int, most: int) -> Floats:
        """At most so many samples, from `start` samples into the span."""
        first, stop = self._bounds(span)
        count = min(most, stop - first - start)
        return np.fromfile(self._raw(span.path), np.float32, count, offset=4 * (first + start))

    def level(self, span: Span) -> float:
        """The RMS of the whole span."""
        if span not in self._levels:
            length = self.length(span)
            blocks = (self.read(span, start, _BLOCK) for start in range(0, length, _BLOCK))
            self._levels[span] = math.sqrt(sum(rms(b) ** 2 * len(b) / length for b in blocks))
        return self._levels[span]

    def _bounds(self, span: Span) -> tuple[int, int]:
        length = self._raw(span.path).stat().st_size // 4
        onset, offset = span.times or (0, length / self.rate)
        return min(round(onset * self.rate), length), min(round(offset * self.rate), length)

    def _raw(self, path: Path) -> Path:
        raw = self.folder / hashlib.sha256(os.fsencode(path)).hexdigest()
        if not raw.exists():
            try:
                with replacing(raw) as partial, partial.open("wb") as file:
                    for block in read_blocks(path, rate=self.rate, version=self.versions.get(path)):
                        file.write(block.tobytes())
            except CannotWrite:
                if not raw.exists():  # or another job was first, and Windows replaces no open file
                    raise
        return raw
