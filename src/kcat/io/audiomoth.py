"""AudioMoth's triggered recordings, which store a count in place of each quiet period.

The count fills a sector of the file: 32 samples of 1 or -1 are its bits, lowest first, and the
other samples are 0. It is the number of sectors of silence for which this one stands. See
`expander.js` in Open Acoustic Devices' AudioMoth-Utils.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from kcat.io import wav

SECTOR = 512
_BITS = 32
_SECTORS_AT_ONCE = 2048


def is_triggered(header: wav.Header, name: str = "") -> bool:
    """Whether the recorder's comment, or its name for the file, says that a trigger was set."""
    if (header.encoding, header.channels, header.stride) != (wav.PCM, 1, 2):
        return False
    if b"AudioMoth" in header.tags and re.search(rb"(?i)trigger|threshold", header.tags):
        return True
    return name[-5:].upper() == "T.WAV" and name[-11:-5].isdecimal()


def pauses(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """The offset of each count between two offsets, and the samples for which it stands."""
    for offset in range(start + -start % SECTOR, stop, _SECTORS_AT_ONCE * SECTOR):
        file.seek(offset)
        data = file.read(min(_SECTORS_AT_ONCE * SECTOR, stop - offset))
        whole = len(data) - len(data) % SECTOR
        sectors = np.frombuffer(data[:whole], "<i2").reshape(-1, SECTOR // 2)
        for index in np.flatnonzero((np.abs(sectors[:, :_BITS]) == 1).all(axis=1)).tolist():
            count = sum(1 << bit for bit in range(_BITS) if sectors[index, bit] == 1)
            if count and not sectors[index, _BITS:].any():
                yield offset + index * SECTOR, count * SECTOR // 2
