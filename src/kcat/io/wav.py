"""WAV and RF64, read front to back, so that one reader serves both files and pipes."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io import pcm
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
    placeholder: int | None = field(default=None, compare=False)
    """What the writer left in place of the size."""
    padded: bool = False
    """Whether each sample is 24 bits in 32."""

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
    padded = (bits, stride) == (24, 4 * channels)
    if encoding in (PCM, FLOAT) and bits and not padded:
        stride = channels * ((bits + 7) // 8)
    stated, placeholder = (None, size) if is_placeholder(size, stride) else (size, None)
    tags = chunks.get(b"LIST", b"")
    return Header(encoding, channels, rate, stride, stated, tags, placeholder, padded)


def mono_header(rate: int, size: int | None) -> bytes:
    """For `size` bytes of 16-bit samples. A size that is unknown or too large is a placeholder."""
    most = _PLACEHOLDERS[-1]
    size = most if size is None else size
    return struct.pack(
        "<4sI4s4sIHHIIHH4sI",
        *(b"RIFF", min(size + 36, most), b"WAVE"),
        *(b"fmt ", 16, PCM, 1, rate, 2 * rate, 2, 16),
        *(b"data", min(size, most)),
    )


def samples(read: Read, header: Header) -> Iterator[Floats]:
    """A block (samples, channels) for each read, up to the header's size if it has one."""
    step = max(1, BLOCK // header.channels) * header.stride
    left = 1 << 63 if header.size is None else header.size
    to_float = converter(header)
    while len(data := take(read, min(step, left))) >= header.stride:
        left -= len(data)
        block = to_float(data[: len(data) - len(data) % header.stride])
        yield (finite(block) if header.encoding == FLOAT else block).reshape(-1, header.channels)


def converter(header: Header) -> Callable[[bytes], Floats]:
    """`pcm.to_float` for the successive blocks of one plain WAV.

    The standard puts 24 bits at the high end of 32, and arecord at the low end, under the same
    header. They are taken as arecord's until a sample does not fit.
    """
    bits = 8 * header.stride // header.channels
    if header.encoding == FLOAT:
        encoding = f"f{bits}le"
    else:
        encoding = "s24-32le" if header.padded else "u8" if bits == 8 else f"s{bits}le"

    def to_float(data: bytes) -> Floats:
        nonlocal encoding
        if encoding == "s24-32le":
            words = np.frombuffer(data, "<i4")
            if words.min() < -(2**23) or words.max() >= 2**24:
                encoding = "s32le"
        return pcm.to_float(data, encoding)

    return to_float
