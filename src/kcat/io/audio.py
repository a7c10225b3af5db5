"""Audio files in and out, as float32 mono blocks. Content picks the decoder, never the name."""

import logging
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import BadAudio, KcatError
from kcat.core.stream import Chain, through
from kcat.io import wav
from kcat.io.atomic import replacing
from kcat.io.decoded import BLOCK, Decoded, naming, truncated
from kcat.io.mono import Downmix, Resampler

log = logging.getLogger(__name__)

_SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"),
    *(".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".amr", ".awb"),
    *(".3gp", ".3gpp", ".3ga", ".mp4", ".m4v", ".mov", ".webm", ".mkv", ".mka", ".avi"),
}
# libsndfile never sees an MP3: it stops early in one of variable rate with no length header.
_SNDFILE = (b"fLaC", b"FORM", b"RIFX", b"riff", b".snd", b"caff", b"NIST")
_WRITTEN = {".wav": "WAV", ".flac": "FLAC", ".aiff": "AIFF", ".aif": "AIFF", ".ogg": "OGG"}
_EMPTY = "it holds no audio"


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    channels: int
    duration: float
    """Seconds."""


def is_audio(path: Path) -> bool:
    """Whether the name is that of an audio file, and not of macOS's notes on one."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")


def probe(path: Path) -> AudioInfo:
    """Check and describe a file, decoding it only if it stores floats or states no length."""
    with _open(path, measure=True) as audio:
        length = sum(map(len, audio.blocks)) if audio.length is None else audio.length
        if not length:
            raise KcatError(_EMPTY)
        return AudioInfo(audio.rate, audio.channels, length / audio.rate)


def duration_of(path: Path) -> float | None:
    """Seconds, where the audio is there to be read."""
    with suppress(BadAudio):
        return probe(path).duration if path.is_file() else None
    return None


def read_blocks(path: Path, *, rate: int, channel: int | None = None) -> Iterator[Floats]:
    """A file from its start, in bounded blocks of shape (samples,), with full scale at 1."""
    with _open(path) as audio:
        stream = Chain(Downmix(channel, path), Resampler(audio.rate, rate))
        block = None
        for block in through(stream, audio.blocks):
            yield block
        if block is None:
            raise KcatError(_EMPTY)


def read_audio(path: Path, *, rate: int, channel: int | None = None) -> Floats:
    """A whole file, shape (samples,)."""
    blocks = list(read_blocks(path, rate=rate, channel=channel))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def write_audio(path: Path, blocks: Iterable[Floats], rate: int) -> None:
    """Write mono blocks in the format that the suffix names: 16 bits, or Vorbis for `.ogg`."""
    import soundfile

    kind = _WRITTEN.get(path.suffix.lower())
    if kind is None:
        raise KcatError(f"{path}: cannot write it: its name must end in {', '.join(_WRITTEN)}")
    length = clipped = 0
    with replacing(path) as partial:
        try:
            with soundfile.SoundFile(os.fsencode(partial), "w", rate, 1, format=kind) as file:
                for block in blocks:
                    length += len(block)
                    clipped += int(np.count_nonzero(np.abs(block) > 1))
                    if not np.isfinite(block).all():
                        raise OSError("samples are NaN or infinite")
                    if kind in ("WAV", "AIFF") and 2 * length > 2**32 - 100:
                        raise OSError(f"{kind} holds 4 GB at most; use .flac")
                    for start in range(0, len(block), BLOCK):  # Vorbis keeps a write on the stack
                        file.write(np.clip(block[start : start + BLOCK], -1, 1))
        except soundfile.LibsndfileError as error:
            with partial.open("ab") as raw:  # libsndfile's "System error" hides the cause
                raw.write(bytes(BLOCK))
            raise OSError(error.error_string) from error
        # libsndfile does not report a write that fails as it closes the file.
        try:
            whole = round(probe(partial).duration * rate) == length
        except KcatError:
            whole = False
        if not whole:
            raise OSError("the disk took only a part" if length else "there is no audio")
    if clipped:
        log.warning("%s: %d samples were beyond full scale, and are clipped", path, clipped)


@contextmanager
def _open(path: Path, *, measure: bool = False) -> Iterator[Decoded]:
    with naming(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise KcatError("it is no regular file")
        if not status.st_size:
            raise KcatError("the file is empty")
        with path.open("rb") as file:
            start = file.read(12)
            native = start.startswith(_SNDFILE)
            if wav.is_wav(start):
                header = wav.read_header(file.read)
                size = _wav_size(file, header, status.st_size)
                if header.plain:
                    length = size // header.stride if header.encoding == wav.PCM else None
                    yield Decoded(
                        header.rate, header.channels, length, wav.samples(file.read, header)
                    )
                    if not measure:
                        wav.check_rest(file.read(wav.REST), path)
                    return
                native = header.encoding != wav.MP3
            elif start.startswith(b"OggS"):
                native = _ogg_is_one_stream(file, status.st_size)
        if native:
            from kcat.io import sndfile

            with sndfile.decode(path, measure=measure) as audio:
                if audio:
                    yield audio
                    return
        from kcat.io import ffmpeg

        with ffmpeg.decode(path) as audio:
            yield audio


def _wav_size(file: BinaryIO, header: wav.Header, file_size: int) -> int:
    """Bytes of audio in a WAV file that is positioned at its first sample."""
    size = file_size - file.tell()
    if header.size is None:
        if os.pread(file.fileno(), 4, file.tell()) in (b"LIST", b"id3 ", b"ID3 "):
            raise KcatError(_EMPTY)  # its size of 0 is true
        return size
    if size < header.size:
        raise truncated(size, header.size)
    return header.size


def _ogg_is_one_stream(file: BinaryIO, size: int) -> bool:
    """Also checks that the last page is whole. Of chained streams, libsndfile reads the first."""
    serial = file.read(6)[2:]
    file.seek(max(0, size - 65_536))  # no page is longer
    tail = file.read()
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise KcatError("truncated: its last Ogg page is cut off")
    return page[14:18] == serial
