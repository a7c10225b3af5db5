"""FLAC, Ogg, AIFF and their kin, through libsndfile."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.decoded import BLOCK, Decoded, finite, truncated
from kcat.io.wav import is_placeholder

_UNKNOWN_LENGTH = 2**63 - 1
_OVERSTATED = re.compile(r"^ *(?:SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE)


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Keeps soundfile from seeking after each read, which restarts a codec."""
        return False


@contextmanager
def decode(path: Path, *, measure: bool) -> Iterator[Decoded | None]:
    """Yields None for what libsndfile cannot open. `measure` also looks at the end of a FLAC."""
    try:
        file = _Sequential(os.fsencode(path))
    except soundfile.LibsndfileError:
        yield None
        return
    with file:
        # libsndfile shortens a cut file to what is there, and says so only in its log.
        for promised, found in _OVERSTATED.findall(file.extra_info):
            if int(promised) > int(found) and not is_placeholder(int(promised), 4 * file.channels):
                raise truncated(int(found), int(promised))
        floats = file.subtype in ("FLOAT", "DOUBLE")
        length = None if floats or file.frames == _UNKNOWN_LENGTH else file.frames
        try:
            if measure and length and file.format == "FLAC":
                file.seek(length - 1)
            yield Decoded(file.samplerate, file.channels, length, _blocks(file))
        except soundfile.LibsndfileError as error:
            raise KcatError(f"truncated or damaged {file.format} data") from error


def _blocks(file: soundfile.SoundFile) -> Iterator[Floats]:
    count = 0
    while len(block := file.read(BLOCK // file.channels, "float32", always_2d=True)):
        count += len(block)
        yield finite(block)
    if count < file.frames < _UNKNOWN_LENGTH:
        raise truncated(count, file.frames)
