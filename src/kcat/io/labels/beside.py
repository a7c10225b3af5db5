"""Pairing a track, the label file of one recording, with the audio beside it."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from kcat.core.errors import KcatError, some
from kcat.io.audio import is_audio

_ENDINGS = (
    *(".Table.1.selections.txt", ".selections.txt", ".audacity.txt", ".labels.txt", "_labels.txt"),
    *(".txt", ".TextGrid", ".tsv", ".csv", ".jsonl", ".ann", ".lab"),
)
BIRDNET = (
    *(".BirdNET.selection.table.txt", ".BirdNET.results.csv", ".BirdNET.results.r.csv"),
    *(".BirdNET.results.txt", ".BirdNET.results.kaleidoscope.csv"),
)
"""The endings of BirdNET's results, the most telling first. They are no recording's track."""
_SPELLED = sorted({form for end in _ENDINGS for form in (end, end.lower(), end.upper())})
_LOWER = [ending.lower() for ending in (*BIRDNET, *_ENDINGS)]


def stem_of(name: str) -> str | None:
    """A label file's name without its ending; None if label files are not named so."""
    lower = name.lower()
    return next((name[: -len(end)] for end in _LOWER if lower.endswith(end)), None)


def files_beside(audio: Path) -> list[Path]:
    """The files named as tracks of `audio`. Asked for by name, as a folder can be huge."""
    found: dict[int, Path] = {}  # by inode, for file systems that ignore case
    for stem in (str(audio), str(audio.with_suffix(""))):
        for ending in _SPELLED:
            if os.access(stem + ending, os.F_OK) and (path := Path(stem + ending)).is_file():
                found.setdefault(path.stat().st_ino, path)
    return list(found.values())


class Neighbours:
    """The audio files of one folder, or of a tree, to look up by a track's name."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = {}
        for name in names:
            for stem in (name, name.rpartition(".")[0]):
                self._by_stem.setdefault(unicodedata.normalize("NFC", stem), []).append(name)

    @classmethod
    def of(cls, track: Path) -> "Neighbours":
        return cls(path.name for path in track.parent.iterdir() if is_audio(path))

    def matching(self, track: str) -> list[str]:
        stem = stem_of(track) or track.rpartition(".")[0]
        return self._by_stem.get(unicodedata.normalize("NFC", stem), [])

    def audio_for(self, track: str, where: Path) -> str:
        """The recording's name. Where its audio is absent, a name that lacks a type is a WAV's."""
        if len(found := sorted(self.matching(track))) > 1:
            raise KcatError(
                f"{where}: could belong to {some(found)}; name it as in {found[0]}{where.suffix}"
            )
        stem = stem_of(track) or track.rpartition(".")[0] or track
        return found[0] if found else stem if is_audio(Path(stem)) else f"{stem}.wav"
