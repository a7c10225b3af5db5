"""MP3, what phones, cameras and browsers record, and damaged files, through FFmpeg's libraries."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.decoded import BLOCK, CUT_END, Decoded, Warn, finite, silence, wrong_length

# Only containers that hold their own audio: a playlist would open other files, or the network.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,avr,caf,dhav,dsf,dss,dts,dtshd,dv,eac3,epaf,flac,flv,gsm,iff,"
    "ircam,loas,matroska,mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,pvf,qcp,rm,"
    "shn,sox,tak,truehd,tta,voc,w64,wav,wv,xwma"
)
OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
_LONG_SEARCH = {"probesize": str(2**28), "analyzeduration": str(limits.GAP_SECONDS * av.time_base)}
"""An MPEG or FLV stream gives the format of its sound only where that starts, which may be late."""
_NO_STATED_LENGTH = {"aac", "ac3", "amr", "dts", "eac3", "loas", "mpeg", "mpegts", "ogg"}
"""Formats whose length FFmpeg only estimates."""
_MEASURED_BY_DECODING = {"aac", "asf", "flac"}
"""Their packets hide a change of rate, a start that the decoder drops, and a cut last frame."""
SLACK = 0.1
"""Seconds by which time stamps and stated lengths may be off: a codec's delay and padding."""
_LONGEST_PACKET = 2.0
"""Seconds. A packet that is said to last longer may stand for a pause."""


@contextmanager
def decode(path: Path, warn: Warn, *, ignore_length: bool = False) -> Iterator[Decoded]:
    """The first audio track. `ignore_length` reads a WAV file past the size in its header."""
    url = f"file:{path.absolute()}"
    options = OPTIONS | ({"ignore_length": "1"} if ignore_length else {})
    try:
        container = av.open(url, container_options=options)
        if any(map(_is_unexamined, container.streams.audio)):
            container.close()
            options |= _LONG_SEARCH
            container = av.open(url, container_options=options)
        with container:
            codec = track_of(container).codec_context
            rate, channels = codec.sample_rate, codec.layout.nb_channels
            duration = _duration(container, path, warn)
        length = None if duration is None else round(duration * rate)
        with av.open(url, container_options=options) as container:
            blocks = _batched(_samples(container, rate, channels, length, warn))
            yield Decoded(rate, channels, length, blocks)
    except av.FFmpegError as error:
        raise KcatError("truncated, damaged, or in no audio format that kcat reads") from error


def track_of(container: InputContainer) -> av.AudioStream:
    if not container.streams.audio or not container.streams.audio[0].codec_context:
        raise KcatError("it has no audio track that kcat can decode")
    return container.streams.audio[0]


def _is_unexamined(track: av.AudioStream) -> bool:
    """Whether FFmpeg's first look ended before the track's first frame."""
    codec = track.codec_context
    return bool(codec) and not (codec.sample_rate and codec.format)


def video_start(container: InputContainer) -> float | None:
    """The time stamp at which a player starts a video. None for audio, even with cover art."""
    cover = av.stream.Disposition.attached_pic
    if container.start_time is None or all(s.disposition & cover for s in container.streams.video):
        return None
    return container.start_time / av.time_base


def _packets(container: InputContainer, warn: Warn) -> Iterator["av.Packet[Any]"]:
    """The packets of all tracks, as far as they can be read."""
    try:
        yield from (packet for packet in container.demux() if packet.size)
    except av.FFmpegError:
        warn("it is cut off or damaged; it is read up to there")


def _duration(container: InputContainer, path: Path, warn: Warn) -> float | None:
    """Seconds, from the packets. None if they are irregular, so that only decoding can tell."""
    track = track_of(container)
    unit = float(track.time_base or 0)
    origin = video_start(container)
    track_start = (track.start_time or 0) * unit
    start = end = track_start if origin is None else origin
    regular = container.format.name not in _MEASURED_BY_DECODING
    last, corrupt = 0.0, False
    for packet in _packets(container, warn):
        if packet.pts is None:
            regular &= packet.stream is not track
            continue
        time_base = float(packet.time_base)
        time, length = packet.pts * time_base, (packet.duration or 0) * time_base
        last = max(last, time + length)
        if packet.stream is track:
            regular &= abs(time - end) <= SLACK and length <= _LONGEST_PACKET
            corrupt |= packet.is_corrupt
            end = time + length
    stated = _stated_duration(container, path)
    slack = SLACK if len(container.streams) == 1 else 5 * SLACK  # a last picture has no length
    if stated and (last + slack < stated or (origin is None and end - start > stated + 5 * SLACK)):
        warn(wrong_length(last, stated))
        return None
    if corrupt:
        warn("it is cut off or damaged; what is there is read")
    if corrupt or not regular or end <= start:
        return None
    if track.duration and 0 < end - track_start - stated < SLACK:
        end = track_start + stated  # the rest is the codec's padding
    return end - start


def _stated_duration(container: InputContainer, path: Path) -> float:
    """Seconds by the header, or 0: of the audio track if it says, and else of the longest."""
    track, name = track_of(container), container.format.name
    if name in _NO_STATED_LENGTH or (name == "mp3" and not _has_length_tag(path)):
        return 0.0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / av.time_base


def _has_length_tag(path: Path) -> bool:
    """Whether the first frame after any ID3 tag is an MP3 length header."""
    with path.open("rb") as file:
        start = file.read(10)
        if start.startswith(b"ID3"):
            file.seek(sum(byte << 7 * at for at, byte in enumerate(start[:5:-1])), 1)
        return bool(re.search(b"Xing|Info|VBRI", file.read(40)))


def _samples(
    container: InputContainer, rate: int, channels: int, length: int | None, warn: Warn
) -> Iterator[Floats]:
    """Each frame's samples, after silence for any time before it that has none."""
    track = track_of(container)
    converter = Converter(rate, track.codec_context.layout)
    pauses_fail = track.codec_context.name.startswith("amr")  # FFmpeg lacks its frames for pauses
    # FLAC's parser drops a damaged frame without a word, but its time stamps are exact.
    slack = rate * (0.005 if track.codec_context.name == "flac" else SLACK)
    origin = video_start(container)
    count, filled, failed, timed = 0.0, 0, False, True
    for time, frame in frames_of(container, warn):
        if time is not None and origin is None:
            origin = time - count / rate
        if frame is None:
            failed = True
            continue
        if frame.sample_rate != rate and container.format.name in ("aac", "mp3"):
            timed = False  # FFmpeg makes up their time stamps, for one rate
        gap = 0
        if timed and time is not None and origin is not None:
            gap = round((time - origin) * rate - count)
        gap = gap if gap > (0 if failed or not count else slack) else 0
        filled += gap
        limits.check_gaps(filled, rate)
        if not pauses_fail and (failed or (gap and count)):
            warn(f"its audio has a break at {count / rate:.1f} s; what follows is read")
        yield from silence(gap, channels)
        yield from converter.push(frame)
        count, failed = count + gap + frame.samples * rate / frame.sample_rate, False
    yield from converter.flush()
    if failed and container.format.name == "flac":  # elsewhere, the last packet may be a tag
        warn(CUT_END)
    if count and length and (missing := length - round(count)) > slack:
        limits.check_gaps(missing, rate)
        if not pauses_fail:
            warn(f"it is damaged from {count / rate:.1f} s on; that counts as silence")
        yield from silence(missing, channels)


def frames_of(
    container: InputContainer, warn: Warn
) -> Iterator[tuple[float | None, av.AudioFrame | None]]:
    """Each frame with its time stamp in seconds. A packet that fails to decode gives None."""
    track = track_of(container)
    packets = (packet for packet in _packets(container, warn) if packet.stream is track)
    unit = float(track.time_base or 0)
    if track.codec_context.name == "flac":  # or a damaged frame becomes a burst of noise
        track.codec_context.options = {"err_detect": "crccheck+explode"}
    for packet in chain(packets, [None]):
        try:
            for frame in track.decode(packet):
                yield None if frame.pts is None else frame.pts * unit, frame
        except av.FFmpegError:
            yield None if packet is None or packet.pts is None else packet.pts * unit, None


class Converter:
    """Brings frames to floats at one rate and channel count. Joined files may differ in them."""

    def __init__(self, rate: int, layout: av.AudioLayout) -> None:
        self._rate, self._layout = rate, layout
        self._kind: tuple[int, str, str] | None = None
        self._resampler = av.AudioResampler("flt")

    def push(self, frame: av.AudioFrame) -> Iterator[Floats]:
        if (kind := (frame.sample_rate, frame.layout.name, frame.format.name)) != self._kind:
            yield from self.flush()
            alike = frame.layout.nb_channels == self._layout.nb_channels
            layout = None if alike else self._layout
            self._kind, self._resampler = kind, av.AudioResampler("flt", layout, self._rate)
        yield from self._convert(frame)

    def flush(self) -> Iterator[Floats]:
        return self._convert(None)

    def _convert(self, frame: av.AudioFrame | None) -> Iterator[Floats]:
        for converted in self._resampler.resample(frame):
            samples = np.asarray(converted.to_ndarray(), np.float32)
            yield samples.reshape(-1, self._layout.nb_channels)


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
