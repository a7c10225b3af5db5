"""Audio files in and out, as float32 mono blocks. Content picks the decoder, never the name."""

import functools
import logging
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import BadAudio, KcatError
from kcat.core.stream import Chain, through
from kcat.io import extent, framing, wav, wav_file
from kcat.io.atomic import replacing
from kcat.io.decoded import BLOCK, Decoded, Warn, naming
from kcat.io.files import Version, native_name, version_of
from kcat.io.mono import Downmix, Resampler

log = logging.getLogger(__name__)

_SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"),
    *(".sph", ".nist", ".voc", ".sox", ".ircam", ".avr", ".paf", ".pvf", ".svx", ".8svx"),
    *(".flac", ".wv", ".ape", ".tta", ".tak", ".shn", ".mlp", ".thd", ".dsf", ".dff"),
    *(".ogg", ".oga", ".opus", ".spx", ".mp3", ".mp2", ".mpga", ".aac", ".adts", ".wma", ".mpc"),
    *(".m4a", ".m4b", ".m4r", ".mka", ".weba", ".ac3", ".eac3", ".dts", ".oma", ".ra"),
    *(".amr", ".awb", ".gsm", ".qcp", ".dss", ".3gp", ".3gpp", ".3ga", ".3g2"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv", ".wmv", ".asf", ".flv", ".rm"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf", ".dv", ".dav", ".nut"),
}
# libsndfile never sees an MP3: it stops early in one of variable rate with no length header.
_SNDFILE = (b"FORM", b"RIFX", b"riff", b".snd", b"dns.", b"caff", b"NIST")
_WRITTEN = {".wav": "WAV", ".flac": "FLAC", ".aiff": "AIFF", ".aif": "AIFF", ".ogg": "OGG"}
_EMPTY = "it holds no audio"

_warned: set[tuple[Path, Version | None]] = set()


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    channels: int
    duration: float
    """Seconds."""


def is_audio(path: Path) -> bool:
    """Whether the name is that of an audio file, and not of macOS's notes on one."""
    return is_audio_name(path.name)


def is_audio_name(name: str) -> bool:
    """As `is_audio`, for a path with forward slashes. Making a `Path` takes five times as long."""
    file = name.rpartition("/")[2]
    stem, _, ending = file.rpartition(".")
    return bool(stem) and f".{ending.lower()}" in _SUFFIXES and not file.startswith("._")


def probe(path: Path) -> AudioInfo:
    """Check and describe a file, decoding it only if it stores floats or its length is in doubt."""
    return _measure(path, functools.partial(_warn_once, path))


def duration_of(path: Path) -> float | None:
    """Seconds, where the audio is there to be read."""
    with suppress(BadAudio):
        return probe(path).duration if path.is_file() else None
    return None


def read_blocks(
    path: Path, *, rate: int, channel: int | None = None, version: Version | None = None
) -> Iterator[Floats]:
    """A file from its start, in bounded blocks of shape (samples,), with full scale at 1.

    It is an error if the file changes meanwhile, or has changed since `version_of` gave `version`.
    """
    version = version or version_of(path)

    def require_unchanged() -> None:
        if (now := version_of(path)) != version:  # no `BadAudio`, which a run may be told to skip
            advice = "run again once it is complete" if now else "it is gone"
            raise KcatError(f"{path}: it changed during the run; {advice}")

    try:
        for block in _mono_blocks(path, rate, channel):
            require_unchanged()
            yield block
    except BadAudio:
        require_unchanged()
        raise
    require_unchanged()


def read_audio(path: Path, *, rate: int, channel: int | None = None) -> Floats:
    """A whole file, shape (samples,)."""
    blocks = list(read_blocks(path, rate=rate, channel=channel))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def write_audio(path: Path, blocks: Iterable[Floats], rate: int, *, comment: str = "") -> None:
    """Write mono blocks in the format that the suffix names: 16 bits, or Vorbis for `.ogg`."""
    import soundfile

    kind = _WRITTEN.get(path.suffix.lower())
    if kind is None:
        raise KcatError(f"{path}: cannot write it: its name must end in {', '.join(_WRITTEN)}")
    length = clipped = 0
    with replacing(path) as partial:
        try:
            with soundfile.SoundFile(native_name(partial), "w", rate, 1, format=kind) as file:
                if comment:
                    file.comment = comment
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
            whole = round(_measure(partial, _refuse).duration * rate) == length
        except KcatError:
            whole = False
        if not whole:
            raise OSError("the disk took only a part" if length else "there is no audio")
    if clipped:
        log.warning("%s: %d samples were beyond full scale, and are clipped", path, clipped)


def _measure(path: Path, warn: Warn) -> AudioInfo:
    with _open(path, warn, measure=True) as audio:
        length = sum(map(len, audio.blocks)) if audio.length is None else audio.length
        if not length:
            raise KcatError(_EMPTY)
        limits.check("its length in seconds", length / audio.rate, limits.SECONDS)
        return AudioInfo(audio.rate, audio.channels, length / audio.rate)


def _mono_blocks(path: Path, rate: int, channel: int | None) -> Iterator[Floats]:
    with _open(path, functools.partial(_warn_once, path)) as audio:
        stream = Chain(Downmix(channel, path), Resampler(audio.rate, rate))
        block = None
        for block in through(stream, audio.blocks):
            yield block
        if block is None:
            raise KcatError(_EMPTY)


def _warn_once(path: Path, fault: str) -> None:
    log.warning("%s: %s", path, fault, extra={"file": (path.resolve(), version_of(path))})


def _is_first_fault(record: logging.LogRecord) -> bool:
    """Of its file. As a filter, it also sees the messages that jobs pass on."""
    if (file := getattr(record, "file", None)) in _warned:
        return False
    if file:
        _warned.add(file)
    return True


log.addFilter(_is_first_fault)


def _refuse(fault: str) -> None:
    raise KcatError(fault)


@contextmanager
def _open(path: Path, warn: Warn, *, measure: bool = False) -> Iterator[Decoded]:
    """The first decoder that can read all of the file: kcat's, libsndfile, or else FFmpeg."""
    with naming(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise KcatError("it is no regular file")
        if not status.st_size:
            raise KcatError("the file is empty")
        with path.open("rb") as file:
            start = file.read(12)
            native, overlong = start.startswith(_SNDFILE), False
            if wav.is_wav(start):
                header = wav_file.header_of(file)
                if header and header.plain:
                    yield wav_file.decode(file, header, path.name, warn)
                    return
                if header:
                    overlong = wav_file.is_overlong(file, header, warn)
                native = not (overlong or (header and header.encoding == wav.MP3))
            elif start.startswith(b"OggS"):
                native = framing.ogg_is_regular(file, warn)
            elif start.startswith(b"fLaC"):
                native = framing.flac_ends_as_stated(file)
            if start.startswith((b"RIFF", b"RIFX", b"FORM")) and extent.is_joined(file):
                warn(extent.JOINED)
        if native:
            from kcat.io import sndfile

            with sndfile.decode(path, warn, measure=measure) as audio:
                if audio:
                    yield audio
                    return
        from kcat.io import ffmpeg

        with ffmpeg.decode(path, warn, ignore_length=overlong) as audio:
            yield audio
