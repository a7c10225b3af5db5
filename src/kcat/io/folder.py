"""What a folder holds: a label table, class folders, or audio with a track for each file."""

import logging
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from kcat.core.corpus import Span
from kcat.core.errors import KcatError, some
from kcat.io.audio import is_audio
from kcat.io.labels import read_listing
from kcat.io.labels.beside import Neighbours, stem_of
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import NotLabels

log = logging.getLogger(__name__)

_STRAY = (".", "~$", "__MACOSX", "@eaDir")


class Folder:
    """Names here are paths below the folder, with forward slashes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listings: dict[str, Listing | NotLabels] = {}

    @cached_property
    def table(self) -> Listing | None:
        """The one label table at the top. Results that were saved beside audio do not label it."""
        names = sorted(entry.name for entry in _entries(self.path) if stem_of(entry.name))
        found = [self._listing(name) for name in names if (self.path / name).is_file()]
        tables = [
            table
            for table in found
            if isinstance(table, Listing) and table.names is not None and table.labels is not None
        ]
        tables = [table for table in tables if not (_is_decoded(table) and self._audio)]
        if len(tables) > 1:
            raise KcatError(
                f"{self.path}: holds several label tables; which one do you mean? "
                f"Name one of {some(str(table.path) for table in tables)}"
            )
        return tables[0] if tables else None

    @cached_property
    def tracks(self) -> dict[str, Listing]:
        """Each recording's track. In a folder with no audio, tracks stand for their recordings."""
        tracks: dict[str, Listing] = {}
        for name in self._texts:
            listing = self._listing(name)
            if not isinstance(listing, Listing) or listing.names is not None:
                continue
            if self._neighbours.matching(name) or not self._audio:
                add_track(tracks, self._neighbours.audio_for(name, listing.path), listing)
        return tracks

    def files(self) -> list[Path]:
        audio = (self.path / name for name in self._audio)
        return [*audio, *(track.path for track in self.tracks.values())]

    def spans(self) -> list[Span]:
        """A recording's track labels it, or else its class folder: one that holds no track."""
        self._warn_of_unread()
        if not (self._audio or self.tracks):
            raise KcatError(f"{self.path}: holds no audio files and no labels")
        root, tracks = self.path.resolve(), self.tracks
        spans = [span for name in tracks for span in tracks[name].spans_in(name, root / name)]
        no_class = {"", *map(_top, tracks)}
        rest = [
            Span(name, root / name, None if _top(name) in no_class else _top(name))
            for name in self._audio
            if name not in tracks
        ]
        if tracks and (bare := [span.name for span in rest if span.label is None]):
            log.warning("%s: no label file, and so no events, for %s", self.path, some(bare))
        return spans + rest

    def _warn_of_unread(self) -> None:
        """Name what may have been meant as labels. A README or a dictionary was not."""
        used, unread, orphans = {track.path for track in self.tracks.values()}, [], []
        for name in self._texts:
            listing = self._listing(name)
            if isinstance(listing, Listing):
                if listing.names is None and listing.lines and listing.path not in used:
                    orphans.append(name)
                elif listing.names:
                    cause = "is in a subfolder" if "/" in name else "has no column 'label'"
                    if _is_decoded(listing):
                        cause = "holds a decoder's results; name the file to use them"
                    unread.append(NotLabels(f"{listing.path}: it {cause}"))
            elif self._neighbours.matching(name) or (
                "/" not in name and name.lower().endswith((".tsv", ".csv")) and "dict" not in name
            ):
                unread.append(listing)
        warn_of_unread(unread)
        if orphans:
            log.warning("%s: no audio of the same name beside %s", self.path, some(orphans))

    def _listing(self, name: str) -> Listing | NotLabels:
        if name not in self._listings:
            self._listings[name] = try_listing(self.path / name)
        return self._listings[name]

    @cached_property
    def _names(self) -> list[str]:
        return sorted(_walk(self.path, "", (self.path.resolve(),)))

    @cached_property
    def _audio(self) -> list[str]:
        audio = [name for name in self._names if is_audio(Path(name.rpartition("/")[2]))]
        if bad := [n for n in audio if not n.isascii() and n.encode(errors="ignore").decode() != n]:
            raise KcatError(f"{self.path}: rename {some(map(ascii, bad))}: not valid UTF-8")
        return audio

    @cached_property
    def _texts(self) -> list[str]:
        audio = set(self._audio)
        others = (name for name in self._names if name not in audio)
        return [name for name in others if stem_of(name) and (self.path / name).is_file()]

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._audio)


def try_listing(path: Path) -> Listing | NotLabels:
    """A file that nobody named may be anything. A fault in a label file still is an error."""
    try:
        return read_listing(path)
    except NotLabels as error:
        return error


def warn_of_unread(errors: list[NotLabels]) -> None:
    if errors:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        log.warning("not read as labels: %s%s", errors[0], more)


def add_track(tracks: dict[str, Listing], recording: str, track: Listing) -> None:
    if (first := tracks.setdefault(recording, track)) is not track:
        raise KcatError(
            f"{first.path} and {track.path} both label {recording}; name one, or move the other"
        )


def _is_decoded(table: Listing) -> bool:
    """No annotator gives a confidence to three decimals."""
    return any(re.fullmatch(r"[01]\.\d{3}", cell) for cell in table.confidences or ())


def _top(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(_STRAY)]


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    """The files at any depth, through links, but for links back to a folder above."""
    for entry in _entries(folder):
        if not (Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()):
            yield prefix + entry.name
            continue
        real = Path(entry).resolve()
        if not any(parent.is_relative_to(real) for parent in above):
            yield from _walk(Path(entry), f"{prefix}{entry.name}/", (*above, real))
