"""Audio files in and out, as float32 mono blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from kcat.core.arrays import Floats
from kcat.core.errors import BadAudio
from kcat.core.stream import through
from kcat.io.atomic import replacing

_SUFFIXES = frozenset(
    ".wav .wave .rf64 .w64 .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .caf "
    ".m4a .aac .amr .3gp .3ga .mp4 .mov .webm .mkv .mka".split()
)


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    channels: int
    duration: float


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")


def probe(path: Path) -> AudioInfo:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise BadAudio(f"{path}: {error.error_string}") from error
    return AudioInfo(info.samplerate, info.channels, info.duration)


def read_blocks(path: Path, *, rate: int, channel: int | None = None) -> Iterator[Floats]:
    info = probe(path)
    blocks = soundfile.blocks(path, 1 << 18, dtype="float32", always_2d=True)
    yield from through(Resampler(info.rate, rate), (to_mono(b, channel) for b in blocks))


def read_audio(path: Path, *, rate: int, channel: int | None = None) -> Floats:
    return np.concatenate(list(read_blocks(path, rate=rate, channel=channel)))


def to_mono(samples: Floats, channel: int | None = None) -> Floats:
    mono: Floats = samples.mean(axis=1) if channel is None else samples[:, channel]
    return mono


class Resampler:
    def __init__(self, from_rate: int, to_rate: int) -> None:
        self._soxr = None
        if from_rate != to_rate:
            import soxr

            self._soxr = soxr.ResampleStream(from_rate, to_rate, 1)

    def push(self, rows: Floats) -> Iterator[Floats]:
        yield self._soxr.resample_chunk(rows.astype(np.float32)) if self._soxr else rows

    def flush(self) -> Iterator[Floats]:
        if self._soxr:
            yield self._soxr.resample_chunk(np.empty(0, np.float32), last=True)


def write_audio(path: Path, blocks: Iterable[Floats], rate: int) -> None:
    with (
        replacing(path) as partial,
        soundfile.SoundFile(partial, "w", rate, 1, format=path.suffix[1:]) as file,
    ):
        for block in blocks:
            file.write(block)
