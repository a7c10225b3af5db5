"""WAV and RF64, read front to back, so that one reader serves both files and pipes."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.decoded import BLOCK, finite

Read: TypeAlias = Callable[[int], bytes]
"""Returns at most so many bytes, and none only at the end."""

PCM, FLOAT, MP3, _EXTENSIBLE = 1, 3, 0x55, 0xFFFE
_PLACEHOLDERS = (0x7F000008, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
_KEPT = 1024
"""Bytes that are kept of each chunk of a header."""


@dataclass(frozen=True)
class Header:
    """Two headers are equal if their samples are stored alike."""

    encoding: int
    channels: int
    rate: int
    stride: int
    """Bytes for one sample of every channel."""
    size: int | None = field(default=None, compare=False)
    """Bytes of audio, unless the writer left a placeholder. It may be wrong."""
    tags: bytes = field(default=b"", compare=False)
    """The start of the LIST chunk."""

    @property
    def plain(self) -> bool:
        """Whether `samples` can decode it."""
        widths = {PCM: (1, 2, 3, 4), FLOAT: (4, 8)}.get(self.encoding, ())
        return self.channels > 0 and self.stride / self.channels in widths


def is_wav(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RF64", b"BW64") and start[8:12] == b"WAVE"


def is_placeholder(size: int, stride: int) -> bool:
    """Whether a size is one that recorders write into a pipe, rounded down to whole samples."""
    return any(0 <= mark - size < stride for mark in _PLACEHOLDERS)


def take(read: Read, count: int) -> bytes:
    """`count` bytes, or fewer at the end."""
    data = b""
    while len(data) < count and (more := read(count - len(data))):
        data += more
    return data


def read_header(read: Read) -> Header:
    """Read from the end of the 12 bytes that `is_wav` takes up to the first sample."""
    chunks = {}
    try:
        while True:
            name, size = struct.unpack("<4sI", take(read, 8))
            if name == b"data":
                break
            size += size % 2
            chunks[name] = take(read, min(size, _KEPT))
            for skipped in range(_KEPT, size, BLOCK):
                take(read, min(size - skipped, BLOCK))
        encoding, channels, rate, _, stride, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        if encoding == _EXTENSIBLE:
            (encoding,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        if b"ds64" in chunks:
            (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    except (struct.error, KeyError):
        raise KcatError("its WAV header is truncated or damaged") from None
    # As in libsndfile and FFmpeg, the bits overrule the stride, but for 24 bits padded to 32.
    if encoding in (PCM, FLOAT) and bits and (bits, stride) != (24, 4 * channels):
        stride = channels * ((bits + 7) // 8)
    stated = None if is_placeholder(size, stride) else size
    return Header(encoding, channels, rate, stride, stated, chunks.get(b"LIST", b""))


def samples(
    read: Read, header: Header, *, block: int = BLOCK, head: bytes = b""
) -> Iterator[Floats]:
    """A block (samples, channels) for each read, up to the header's size if it has one.

    `head` is audio that was read already.
    """
    step = max(1, block // header.channels) * header.stride
    left = (1 << 63 if header.size is None else header.size) - len(head)
    while data := head + (more := read(min(step, left))):
        left -= len(more)
        whole = len(data) - len(data) % header.stride
        if whole:
            yield _to_float(data[:whole], header).reshape(-1, header.channels)
        if not more:
            return
        head = data[whole:]


def _to_float(data: bytes, header: Header) -> Floats:
    width = header.stride // header.channels
    if header.encoding == FLOAT:
        return finite(np.frombuffer(data, f"<f{width}").copy())
    if width == 1:
        values = np.frombuffer(data, np.uint8).astype(np.float32) - 128
    elif width == 3:  # as overlapping 32-bit words, each with one stray byte to shift out
        values = (np.ndarray(len(data) // 3, "<i4", b"\0" + data, 0, (3,)) >> 8).astype(np.float32)
    else:
        values = np.frombuffer(data, f"<i{width}").astype(np.float32)
    values *= 2.0 ** (1 - 8 * width)
    return values
