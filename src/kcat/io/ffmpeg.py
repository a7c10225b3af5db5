"""MP3, and what phones, cameras and browsers record, through FFmpeg's libraries."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.decoded import BLOCK, Decoded, finite, silence, truncated

# Only containers that hold their own audio: a playlist would open other files, or the network.
_OPTIONS = {
    "format_whitelist": "aac,amr,avi,flac,matroska,mov,mp3,ogg,wav",
    "protocol_whitelist": "file",
}
_SLACK = 0.1
"""Seconds by which time stamps and stated lengths may be off: a codec's delay and padding."""


@contextmanager
def decode(path: Path) -> Iterator[Decoded]:
    """The first audio track."""
    url = f"file:{path.absolute()}"
    try:
        with av.open(url, container_options=_OPTIONS) as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise KcatError("it has no audio track that kcat can decode")
            codec = container.streams.audio[0].codec_context
            rate, channels = codec.sample_rate, codec.layout.nb_channels
            duration = _duration(container, path)
        limits.check("its length in seconds", duration, limits.SECONDS)
        with av.open(url, container_options=_OPTIONS) as container:
            blocks = _batched(_samples(container, rate, channels))
            yield Decoded(rate, channels, round(duration * rate), blocks)
    except av.FFmpegError as error:
        raise KcatError("truncated, damaged, or in no audio format that kcat reads") from error


def _duration(container: InputContainer, path: Path) -> float:
    """Seconds, from the packets: FFmpeg's own figure is a guess where no header states one."""
    track = container.streams.audio[0]
    matroska = "matroska" in container.format.name  # states the length of its longest track only
    end, last = None, 0.0
    for packet in container.demux() if matroska else container.demux(track):
        if packet.pts is not None:
            unit = float(packet.time_base)
            time, length = packet.pts * unit, (packet.duration or 0) * unit
            last = max(last, time + length)
            if packet.stream is track:
                end = (time if end is None else max(end, time)) + length
    found = max(0.0, (end or 0.0) - (track.start_time or 0) * float(track.time_base or 0))
    if matroska:
        stated = (container.duration or 0) / av.time_base
        if last + 5 * _SLACK < stated:  # a last video frame may have no duration
            raise truncated(last, stated)
    elif track.duration and ("mov" in container.format.name or _has_length_tag(path)):
        stated = track.duration * float(track.time_base or 0)
        if found + _SLACK < stated:
            raise truncated(found, stated)
        if found < stated + _SLACK:
            return stated
    return found


def _has_length_tag(path: Path) -> bool:
    """Whether the first frame after any ID3 tag is an MP3 length header."""
    with path.open("rb") as file:
        start = file.read(10)
        if start.startswith(b"ID3"):
            file.seek(sum(byte << 7 * at for at, byte in enumerate(start[:5:-1])), 1)
        return bool(re.search(b"Xing|Info|VBRI", file.read(40)))


def _samples(container: InputContainer, rate: int, channels: int) -> Iterator[Floats]:
    """Each frame's samples, with silence for the time that a recorder left out."""
    track = container.streams.audio[0]
    to_float = av.AudioResampler("flt")
    origin, count = None, 0
    packets: Iterator[av.Packet[Any]] = chain(container.demux(track), [av.Packet()])
    for packet, following in pairwise(packets):
        try:
            frames = track.decode(packet)
        except av.FFmpegError as error:
            if track.codec_context.name.startswith("amr"):  # FFmpeg lacks its frames for pauses
                yield from silence(rate // 50, channels)
                count += rate // 50
            elif following.size:  # the last packet may be a tag, or half a frame
                raise KcatError(f"damaged at {count / rate:.1f} s") from error
            continue
        for frame in frames:
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
                raise KcatError(f"its rate or channel count changes at {count / rate:.1f} s")
            if frame.time is not None:
                origin = frame.time - count / rate if origin is None else origin
                if (gap := round((frame.time - origin) * rate) - count) > _SLACK * rate:
                    yield from silence(gap, channels)
                    count += gap
            for converted in to_float.resample(frame):
                yield np.asarray(converted.to_ndarray(), np.float32).reshape(-1, channels)
            count += frame.samples


def _batched(pieces: Iterator[Floats]) -> Iterator[Floats]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += piece.size
        if size >= BLOCK:
            yield finite(np.concatenate(batch))
            batch, size = [], 0
    if size:
        yield finite(np.concatenate(batch))
