"""How the samples in a pipe are laid out, by a WAV or AU header or by the user's word."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io import audiomoth, pcm, wav
from kcat.io.decoded import BLOCK, Warn

_MOST_CHANNELS = 1024
_AU_ORDERS = {b".snd": "be", b"dns.": "le", b"\0ds.": "le"}  # the last is sox's and DEC's
_AU_FORMATS = {3: "s16", 4: "s24", 5: "s32", 6: "f32", 7: "f64"}
_AU_8_BITS = 2
_ARECORD_AU_SIZE = 0xFFFFFFFE
"""arecord's placeholder. The standard's is one more."""


@dataclass(frozen=True)
class Layout:
    rate: int
    channels: int
    stride: int
    """Bytes for one sample of every channel."""
    to_float: Callable[[bytes], Floats]
    size: int | None = None
    """Bytes of audio, if they are stated."""
    placeholder: int | None = None
    """What a WAV header has in place of the size."""

    def __post_init__(self) -> None:
        if self.channels < 1:
            raise KcatError(f"damaged: it claims {self.channels} channels")
        limits.check("the number of channels", self.channels, _MOST_CHANNELS)


def raw(rate: int, channels: int, encoding: str, size: int | None = None) -> Layout:
    to_float = partial(pcm.to_float, encoding=encoding)
    return Layout(rate, channels, channels * pcm.WIDTHS[encoding], to_float, size)


def of_wav(read: wav.Read, warn: Warn) -> Layout:
    """Read up to the first sample."""
    wav.take(read, 12)
    header = wav.read_header(read)
    if not header.plain:
        raise KcatError("this WAV is compressed; send integer or float samples")
    if audiomoth.is_triggered(header):
        warn("a triggered AudioMoth file loses its pauses in a pipe; decode the file")
    size = header.size or None  # in a pipe, 0 is a placeholder
    to_float = wav.converter(header)
    return Layout(header.rate, header.channels, header.stride, to_float, size, header.placeholder)


def is_au(start: bytes) -> bool:
    return start[:4] in _AU_ORDERS


def of_au(read: wav.Read) -> Layout:
    """Read up to the first sample."""
    header = wav.take(read, 24)
    if len(header) < 24:
        raise KcatError("its AU header is truncated")
    order = _AU_ORDERS[header[:4]]
    offset, size, code, rate, channels = struct.unpack_from(
        "<5I" if order == "le" else ">5I", header, 4
    )
    if not 24 <= offset <= BLOCK:
        raise KcatError("its AU header is damaged")
    wav.take(read, offset - 24)
    if code == _AU_8_BITS:  # signed, but arecord writes them unsigned
        encoding = "u8" if size == _ARECORD_AU_SIZE else "s8"
    elif code in _AU_FORMATS:
        encoding = _AU_FORMATS[code] + order
    else:
        raise KcatError("this AU is compressed; send integer or float samples")
    return raw(rate, channels, encoding, size if 0 < size < _ARECORD_AU_SIZE else None)
