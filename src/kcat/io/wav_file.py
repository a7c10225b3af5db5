"""A WAV file on disk, where what follows the header can be checked against it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io import audiomoth, extent, wav
from kcat.io.decoded import Decoded, Warn, silence


class _Part(NamedTuple):
    """A run of samples: its offset and size in bytes, and the samples of silence after it."""

    start: int
    size: int
    pause: int = 0


def header_of(file: BinaryIO) -> wav.Header | None:
    """As `wav.read_header`, or None for a damaged header, which a library may still understand."""
    try:
        return wav.read_header(file.read)
    except KcatError:
        return None


def decode(file: BinaryIO, header: wav.Header, name: str, warn: Warn) -> Decoded:
    """Integer or float samples, from a file that is positioned at the first of them."""
    parts = list(_joined_parts(file, header, warn))
    if header.rate and audiomoth.is_triggered(header, name):
        parts = [piece for part in parts for piece in _split_at_pauses(file, part)]
        seconds = sum(part.pause for part in parts) // header.rate
        limits.check("the length of its pauses in seconds", seconds, limits.AUDIOMOTH_PAUSE_SECONDS)
    length = sum(part.size // header.stride + part.pause for part in parts)
    blocks = _blocks(file, header, parts)
    return Decoded(
        header.rate, header.channels, length if header.encoding == wav.PCM else None, blocks
    )


def is_overlong(file: BinaryIO, header: wav.Header, warn: Warn) -> bool:
    """Whether a file, positioned at its first sample, holds more audio than its header states."""
    size = extent.audio_size(file, file.tell(), header.size, warn)
    return header.size is not None and size > header.size


def _joined_parts(file: BinaryIO, first: wav.Header, warn: Warn) -> Iterator[_Part]:
    """The file's samples, and those of each WAV file of the same format that was appended to it."""
    origin, header = 0, first
    file_size = os.fstat(file.fileno()).st_size
    while True:
        start = file.tell()
        if header.size == file_size - start:  # as in nearly every file
            yield _Part(start, header.size)
            return
        size = extent.audio_size(file, start, header.size, warn)
        yield _Part(start, size)
        file.seek(origin + 4)
        riff_end = origin + 8 + int.from_bytes(file.read(4), "little")
        # The next file may follow this one's tags. Only later offsets count, so that the loop ends.
        ends = (end for end in (start + size, riff_end) if end >= start + size)
        origin = next((end for end in ends if _starts_wav(file, end)), 0)
        if not origin:
            return
        if (following := header_of(file)) is None or following != first:
            warn(extent.JOINED)
            return
        header = following


def _starts_wav(file: BinaryIO, offset: int) -> bool:
    file.seek(offset)
    return wav.is_wav(file.read(12))


def _split_at_pauses(file: BinaryIO, part: _Part) -> Iterator[_Part]:
    start, stop = part.start, part.start + part.size
    for offset, pause in audiomoth.pauses(file, start, stop):
        yield _Part(start, offset - start, pause)
        start = offset + audiomoth.SECTOR
    yield _Part(start, stop - start)


def _blocks(file: BinaryIO, header: wav.Header, parts: list[_Part]) -> Iterator[Floats]:
    for part in parts:
        file.seek(part.start)
        yield from wav.samples(file.read, replace(header, size=part.size))
        yield from silence(part.pause, header.channels)
