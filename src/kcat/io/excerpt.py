"""A few seconds from anywhere in a recording, without decoding the hours before them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import BadAudio
from kcat.core.stream import through
from kcat.io import audiomoth, extent, framing, wav, wav_file
from kcat.io.audio import probe, read_blocks
from kcat.io.decoded import finite, naming
from kcat.io.ffmpeg import OPTIONS, SLACK, Converter, frames_of, track_of, video_start
from kcat.io.mono import Downmix, Resampler

_RUN_UP = 1.0
"""Seconds that are decoded before the excerpt, for a codec to settle."""


class Excerpt(NamedTuple):
    samples: Floats
    """Mono, shape (samples,)."""
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at_rate(self, rate: int) -> "Excerpt":
        blocks = through(Resampler(self.rate, rate), [self.samples])
        return Excerpt(np.concatenate(list(blocks)), rate)


def read_excerpt(path: Path, start: float, end: float) -> Excerpt:
    """The audio between two times, at the file's own rate. It is shorter if the file ends first."""
    with naming(path), suppress(av.FFmpegError):
        if (options := _seeking_options(path)) and (found := _sought(path, options, start, end)):
            return found
    info = probe(path)
    first, last, position, parts = round(start * info.rate), round(end * info.rate), 0, []
    if first >= min(last, round(info.duration * info.rate)):
        raise BadAudio(f"{path}: it lasts {info.duration:.3f} s, and has no audio at {start:.3f} s")
    for block in read_blocks(path, rate=info.rate):
        if position + len(block) > first:
            parts.append(block[max(0, first - position) : last - position])
        if (position := position + len(block)) >= last:
            break
    return Excerpt(np.concatenate(parts), info.rate)


def _seeking_options(path: Path) -> dict[str, str] | None:
    """How FFmpeg opens the file. None where its times would not be those of `read_blocks`."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(12)
        if start.startswith(b"OggS") and not framing.ogg_is_regular(file, _ignore):
            return None
        if wav.is_wav(start):
            header = wav_file.header_of(file)
            # FFmpeg reads on past the stated end only if told to, and knows of no pauses.
            overlong = header is not None and wav_file.is_overlong(file, header, _ignore)
            if not header or audiomoth.is_triggered(header, path.name) or extent.is_joined(file):
                return None
            return OPTIONS | {"ignore_length": str(int(overlong))}
    return OPTIONS


def _sought(path: Path, options: dict[str, str], start: float, end: float) -> Excerpt | None:
    """None if FFmpeg finds no audio there."""
    with av.open(f"file:{path.absolute()}", container_options=options) as container:
        track = track_of(container)
        frames = _timed_frames(container)
        if (first := next(frames, None)) is None or not track.time_base:
            return None
        rate, layout = first[1].sample_rate, first[1].layout
        limits.check_sample_rate(rate)
        origin = first[0] if (video := video_start(container)) is None else video
        if start > _RUN_UP:
            container.seek(int((origin + start - _RUN_UP) / track.time_base), stream=track)
            frames = _timed_frames(container)
        else:
            frames = chain([first], frames)
        samples = np.zeros((round((end - start) * rate), layout.nb_channels), np.float32)
        converter, position, filled = Converter(rate, layout), -1, 0
        for time, frame in frames:
            # Time stamps may be rounded, so within the excerpt they count only after a gap.
            stamped = round((time - origin - start) * rate)
            if position < 0 or stamped - position > SLACK * rate:
                position = stamped
            for block in converter.push(frame):
                part = block[max(0, -position) : max(0, len(samples) - position)]
                samples[max(0, position) :][: len(part)] = part
                position += len(block)
            if (filled := position) >= len(samples):
                break
        if container.format.name == "ogg" and track.duration:  # its last packet is padded
            last = float(((track.start_time or 0) + track.duration) * track.time_base)
            filled = min(filled, round((last - origin - start) * rate))
    if min(filled, len(samples)) <= 0:
        return None
    return Excerpt(next(Downmix(None, path).push(finite(samples[:filled]))), rate)


def _ignore(fault: str) -> None:
    """A file's faults are reported when all of it is read."""


def _timed_frames(container: InputContainer) -> Iterator[tuple[float, av.AudioFrame]]:
    for time, frame in frames_of(container, _ignore):
        if time is not None and frame is not None:
            yield time, frame
