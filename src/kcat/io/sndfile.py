"""FLAC, Ogg, AIFF and their kin, through libsndfile."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.io import extent
from kcat.io.decoded import BLOCK, CUT_END, Decoded, Warn, finite, silence, wrong_length
from kcat.io.files import native_name
from kcat.io.wav import is_placeholder

_UNKNOWN_LENGTH = 2**63 - 1
_OVERSTATED = re.compile(
    r"^ *(?:SSND|BODY|data|Data Size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE
)
_BYTE_ORDERS = {"AIFF": "BIG", "AU": "BIG", "CAF": "BIG", "WAV": "LITTLE"}
_WIDTHS = {
    **{"PCM_S8": 1, "PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4},
    **{"ULAW": 1, "ALAW": 1, "FLOAT": 4, "DOUBLE": 8},
}


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Keeps soundfile from seeking after each read, which restarts a codec."""
        return False


@contextmanager
def decode(path: Path, warn: Warn, *, measure: bool) -> Iterator[Decoded | None]:
    """Yields None for what libsndfile cannot read. `measure` also looks at the end of a FLAC."""
    try:
        file = _Sequential(native_name(path))
    except soundfile.LibsndfileError:
        yield None
        return
    with file:
        if file.frames == _UNKNOWN_LENGTH:
            yield None
            return
        if measure and file.format == "FLAC" and _is_cut(file):
            warn(CUT_END)
        # libsndfile shortens a cut file to what is there, and says so only in its log.
        for stated, found in _OVERSTATED.findall(file.extra_info):
            if int(stated) > int(found) and not is_placeholder(int(stated), 4 * file.channels):
                warn(wrong_length(int(found), int(stated)))
        length, blocks = file.frames, _blocks(file, path, warn)
        if file.format in _BYTE_ORDERS and file.subtype in _WIDTHS:
            stride = file.channels * _WIDTHS[file.subtype]
            start, size = _locate_samples(path, length * stride, warn)
            if size // stride > length:
                length, blocks = size // stride, _raw_blocks(file, path, start, size // stride)
        floats = file.subtype in ("FLOAT", "DOUBLE")
        yield Decoded(file.samplerate, file.channels, None if floats else length, blocks)


def _is_cut(file: soundfile.SoundFile) -> bool:
    try:
        file.seek(file.frames - 1)
    except soundfile.LibsndfileError:
        return True
    return False


def _blocks(file: soundfile.SoundFile, path: Path, warn: Warn) -> Iterator[Floats]:
    """From where libsndfile meets damage, FFmpeg goes on: it keeps the time of what follows."""
    count = 0
    while count < file.frames:
        try:
            block = file.read(BLOCK // file.channels, "float32", always_2d=True)
        except soundfile.LibsndfileError:
            break
        ends_early = len(block) < min(BLOCK // file.channels, file.frames - count)
        if ends_early or (file.format == "OGG" and "reports a hole" in file.extra_info):
            break
        count += len(block)
        yield finite(block)
    else:
        return
    from kcat.io import ffmpeg

    with ffmpeg.decode(path, warn) as audio:
        position = 0
        for block in audio.blocks:
            if len(wanted := block[max(0, count - position) : max(0, file.frames - position)]):
                yield wanted
            position += len(block)
    missing = file.frames - max(count, position)
    limits.check_gaps(missing, file.samplerate)
    if position > file.frames and file.format == "FLAC":
        warn(extent.JOINED)
    elif missing > 0:
        warn("a part of it is lost; its end counts as silence")
    yield from silence(missing, file.channels)


def _locate_samples(path: Path, stated: int, warn: Warn) -> tuple[int, int]:
    """The offset and size in bytes of uncompressed audio, to which libsndfile gives `stated`."""
    with path.open("rb") as raw:
        magic = raw.read(4)
        raw.seek(0)
        with soundfile.SoundFile(raw) as file:
            file.seek(0)
            start = raw.tell()
        size = extent.audio_size(raw, start, stated, warn)
        raw.seek(start + size)
        if magic in raw.read(5):  # perhaps after a pad byte
            warn(extent.JOINED)
    return start, size


def _raw_blocks(file: soundfile.SoundFile, path: Path, start: int, length: int) -> Iterator[Floats]:
    """`length` samples from offset `start`, which are stored as `file` says."""
    step, stride = BLOCK // file.channels, file.channels * _WIDTHS[file.subtype]
    with path.open("rb") as raw:
        raw.seek(start)
        for done in range(0, length, step):
            block, _ = soundfile.read(
                io.BytesIO(raw.read(min(step, length - done) * stride)),
                dtype="float32",
                always_2d=True,
                format="RAW",
                samplerate=file.samplerate,
                channels=file.channels,
                subtype=file.subtype,
                endian=_BYTE_ORDERS[file.format] if file.endian == "FILE" else file.endian,
            )
            yield finite(block)
