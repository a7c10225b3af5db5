"""Where a file's uncompressed samples really end, whatever its header says."""

import os
import re
from typing import BinaryIO

from kcat.io.decoded import BLOCK, Warn, wrong_length

PEEK = 256
"""Bytes that tell tags from audio. Fewer than these after the stated audio are ignored."""
JOINED = "another file is joined to its end, and is left out"

_WRAP = 2**32
_LARGEST_TAG = 2**24
# Either may follow a pad byte. The known names need no size that fits the file: they are tags of
# other formats, chunks that may be cut off, and the starts of joined files.
_CHUNK = re.compile(rb".??[A-Za-z_][\w <>-]{3}(.{4})", re.DOTALL)
_KNOWN = re.compile(
    rb".?\0*(ID3[\2-\4]|TAG[ -~\0]{4}|APETAGEX|LIST|list|junk|id3 |RIFF|RF64|RIFX|FORM|\.snd)",
    re.DOTALL,
)


def audio_size(file: BinaryIO, start: int, stated: int | None, warn: Warn) -> int:
    """Bytes of audio from offset `start` on, of which the header states so many."""
    size = available = file.seek(0, os.SEEK_END) - start
    if stated is None:
        return available
    if stated < available:
        size = stated + (available - stated) // _WRAP * _WRAP  # a 32-bit size wraps at 4 GB
        file.seek(start + size)
        rest = file.read(PEEK)
        if not is_tag(rest, available - size) and (not size or _sound_follows(rest, file)):
            size = available
    if size and size != stated:
        warn(wrong_length(size, stated))
    return size


def is_joined(file: BinaryIO) -> bool:
    """Whether a file that is one chunk, as WAV and AIFF are, has another such file after it."""
    file.seek(0)
    start = file.read(8)
    file.seek(8 + int.from_bytes(start[4:], "little" if start.startswith(b"RIFF") else "big"))
    return file.read(4) == start[:4]


def is_tag(rest: bytes, remaining: int = _LARGEST_TAG) -> bool:
    """Whether `rest`, the first of the `remaining` bytes of a file, starts a chunk or a tag."""
    if _KNOWN.match(rest):
        return True
    chunk = _CHUNK.match(rest)
    if not chunk:
        return False
    size = min(int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1], "big"))
    return size <= min(remaining, _LARGEST_TAG)


def _sound_follows(rest: bytes, file: BinaryIO) -> bool:
    """Whether `rest` and the file after it are more than a few stray bytes, or zeros as padding."""
    if len(rest) < PEEK:
        return False
    while rest and rest == bytes(len(rest)):
        rest = file.read(BLOCK)
    return bool(rest) and not _KNOWN.match(rest)
