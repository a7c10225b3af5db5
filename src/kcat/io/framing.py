"""Quick checks of Ogg pages and FLAC frames, for faults that libsndfile would pass over."""

import os
import re
import struct
import sys
from typing import BinaryIO

from kcat.io.decoded import Warn

_PAGE = struct.Struct("<4sxBqII4xB")
_FIRST_PAGE = 2
_LONGEST_PACKET = 5760
"""Samples, by Opus's rules. Vorbis allows fewer."""
_ID3V1 = 128
_DAMAGED = "some of its Ogg pages are damaged or missing; the others are read"


def ogg_is_regular(file: BinaryIO, warn: Warn) -> bool:
    """Whether its pages are one stream, with no jump. Of chained streams, libsndfile reads one."""
    size = file.seek(0, os.SEEK_END)
    offset, streams, jumps = 0, 0, False
    latest: dict[int, tuple[int, int]] = {}  # each stream's page number and position
    while offset + _PAGE.size <= size:
        file.seek(offset)
        page = file.read(_PAGE.size + 255)
        magic, flags, position, serial, number, segments = _PAGE.unpack_from(page)
        if magic != b"OggS":
            if size - offset <= _ID3V1:
                offset = size
                break
            warn(_DAMAGED)
            return False
        last_number, reached = (0, 0) if flags & _FIRST_PAGE else latest.get(serial, (0, 0))
        streams += bool(flags & _FIRST_PAGE)
        offset += _PAGE.size + segments + sum(page[_PAGE.size : _PAGE.size + segments])
        # A stream that was recorded from its middle starts at any number and position.
        if reached or (offset == size and number == last_number + 1):
            jumps |= number != last_number + 1 or position - reached > segments * _LONGEST_PACKET
        latest[serial] = number, max(reached, position)
    if offset != size:
        warn("its last Ogg page is cut off; what is there is read")
    elif jumps and streams == 1:
        warn(_DAMAGED)
    return streams == 1 and not jumps


def flac_ends_as_stated(file: BinaryIO) -> bool:
    """Whether the frame that should be the last, by the header's length, is at the file's end."""
    file.seek(8)
    stream_info = file.read(18)
    frame_samples = int.from_bytes(stream_info[2:4])
    largest_frame = int.from_bytes(stream_info[7:10])
    length = int.from_bytes(stream_info[13:]) % 2**36
    if not (length and frame_samples) or (last := (length - 1) // frame_samples) > sys.maxunicode:
        return False
    file.seek(max(0, file.seek(0, os.SEEK_END) - largest_frame - _ID3V1))
    tail = file.read()
    number = chr(last).encode("utf-8", "surrogatepass")  # as FLAC codes a frame's number
    return any(tail.startswith(number, sync.end() + 2) for sync in re.finditer(b"\xff\xf8", tail))
