"""The folder of `listen --save`: `kettle/2027-01-06T07-12-33.250+0100_0.93.wav`."""

import logging
import os
import re
import zlib
from collections import deque
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from kcat.core.arrays import Floats
from kcat.core.errors import CannotWrite
from kcat.core.names import folder_of_class
from kcat.io.atomic import writing
from kcat.io.audio import write_audio
from kcat.io.files import hidden_beside, native_name

log = logging.getLogger(__name__)

_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}[+-]\d{4})_([01]\.\d\d)\.wav")
_KEPT = ".keep"
_HEADER = 128
"""Bytes of a file that are not samples, at most."""


def name_of(label: str, time: datetime, confidence: float) -> Path:
    """Below the folder that is saved to. No file system minds its characters."""
    stamp = f"{time:%Y-%m-%dT%H-%M-%S}.{time.microsecond // 1000:03}{time:%z}"
    return Path(folder_of_class(label), f"{stamp}_{confidence:.2f}.wav")


def confidence_of(path: Path) -> float | None:
    """None for a file that is not named as a saved event."""
    return float(found[2]) if (found := _NAME.fullmatch(path.name)) else None


def keep(path: Path) -> None:
    """If the file is a saved event, put it beyond the limit's reach: a table now depends on it."""
    if _NAME.fullmatch(path.name):
        try:
            hidden_beside(path.resolve(), _KEPT).touch()
        except OSError as error:
            log.warning("%s: cannot keep `listen` from removing it: %s", path, error.strerror)


class SavedFolder:
    """Stays within a number of bytes, by removing the oldest files that it wrote itself.

    Each file's comment vouches for its name and length, so one that a person has moved to another
    class, renamed or trimmed is theirs, and stays. So does one that was marked by `keep`.
    """

    def __init__(self, path: Path, limit: float) -> None:
        self._path, self._limit, self._size, self._full = path, limit, 0, False
        if path.exists() and not path.is_dir():
            raise CannotWrite(path, "it is no folder")
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
        if not os.access(path, os.W_OK):
            raise CannotWrite(path, "it is read-only")

    def add(self, name: Path, samples: Floats, rate: int) -> None:
        files, path = self._files, self._path / name
        if path.exists():
            raise CannotWrite(path, "it exists")
        # Room is made first, in case the disk has no more than the limit.
        while files and self._size + 2 * len(samples) + _HEADER > self._limit:
            self._remove(*files.popleft())
        write_audio(path, [samples.clip(-1, 1)], rate, comment=_comment(name, len(samples)))
        files.append((name, size := path.stat().st_size))
        self._size += size

    @cached_property
    def _files(self) -> deque[tuple[Path, int]]:
        """The name and the size of each file that may be removed, the oldest first."""
        names = (path.relative_to(self._path) for path in self._path.glob("*/*.wav"))
        files = deque(
            (name, (self._path / name).stat().st_size)
            for name in sorted(filter(self._is_own, names), key=_time_of)
        )
        self._size = sum(size for _, size in files)
        return files

    def _remove(self, name: Path, size: int) -> None:
        self._size -= size
        if not self._full:
            self._full = True
            log.info("%s: it holds %g MB, so the oldest events go", self._path, self._limit / 1e6)
        if self._is_own(name):
            (self._path / name).unlink(missing_ok=True)

    def _is_own(self, name: Path) -> bool:
        import soundfile

        if _NAME.fullmatch(name.name) and not hidden_beside(self._path / name, _KEPT).exists():
            with (
                suppress(soundfile.LibsndfileError),
                soundfile.SoundFile(native_name(self._path / name)) as file,
            ):
                return bool(file.comment == _comment(name, file.frames))
        return False


def _comment(name: Path, length: int) -> str:
    return f"kcat listen {zlib.crc32(os.fsencode(name.as_posix())):08x} {length}"


def _time_of(name: Path) -> datetime:
    return datetime.strptime(name.name.partition("_")[0], "%Y-%m-%dT%H-%M-%S.%f%z")
