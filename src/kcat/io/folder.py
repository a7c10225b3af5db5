"""What labels the audio in a folder: a table, a track for each file, or class folders."""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from kcat.core import limits
from kcat.core.corpus import OTHERS, UNSURE, Span
from kcat.core.errors import KcatError, some
from kcat.core.names import class_key, class_of_folder
from kcat.io import receipts
from kcat.io.contents import Contents
from kcat.io.files import identity_of
from kcat.io.labels import birdnet, read_listing, try_listing
from kcat.io.labels.beside import Neighbours
from kcat.io.labels.detections import detections_in, holds_detections
from kcat.io.labels.listing import Listing
from kcat.io.labels.table import EVALUATION
from kcat.io.labels.text import NotLabels
from kcat.io.locate import METADATA
from kcat.io.tables import DICTIONARY

log = logging.getLogger(__name__)

_SPLIT = re.compile(r"(train|test)(ing)?|val(id(ation)?)?|dev|eval(uation)?", re.IGNORECASE)


class Folder:
    """Names here are paths below the folder, with forward slashes.

    What kcat detected does not label the audio that it was saved with, unless `detections` is set.
    """

    def __init__(self, path: Path, *, detections: bool = False) -> None:
        self.path, self._root, self._detections = path, path.resolve(), detections
        self._contents = Contents.of(path)
        self._audio, self._neighbours = self._contents.audio, Neighbours(self._contents.audio)
        self._texts = [name for name in self._contents.texts if not birdnet.is_result(name)]
        self._birdnet = birdnet.in_one_form(self._contents.texts)
        self._listings: dict[str, Listing | NotLabels] = {}

    @cached_property
    def table(self) -> Listing | None:
        """The one label table at the top, or else in a subfolder such as `metadata`."""
        tables = self._tables(name for name in self._texts if not _top(name))
        if not tables and not any(map(self._neighbours.matching, self._texts)):
            own = {self._root / name for name in self._audio}
            below = self._tables(name for name in self._texts if METADATA.fullmatch(_top(name)))
            tables = [table for table in below if not own.isdisjoint(table.files())]
        if len(tables) > 1:
            raise KcatError(
                f"{self.path}: holds several label tables; which one do you mean? "
                f"Name one of {some(str(table.path) for table in tables)}"
            )
        return tables[0] if tables else None

    @cached_property
    def tracks(self) -> dict[str, Listing]:
        """Each recording's track. In a folder with no audio, tracks stand for their recordings."""
        texts = self._texts
        if self._audio or self.table:
            texts = [name for name in texts if self._neighbours.matching(name)]
        tracks: dict[str, Listing] = {}
        for name, listing in self._labels(texts).items():
            if listing.names is None:
                add_track(tracks, self._neighbours.audio_for(name, listing.path), listing)
        return tracks

    def files(self) -> list[Path]:
        """The files that decide what the folder means."""
        table = [self.table.path, *self.table.files()] if self.table else []
        tracks = [track.path for track in self.tracks.values()]
        dictionary = [self.path / DICTIONARY] if DICTIONARY in self._contents.texts else []
        audio = (self.path / name for name in self._audio)
        results = (self.path / name for name in self._birdnet)
        return list(dict.fromkeys([*table, *audio, *tracks, *results, *dictionary]))

    def birdnet_spans(self, *, beside_audio: bool) -> list[Span]:
        """BirdNET's results, if they are what is wanted, or if nothing else labels the folder.

        Those that lie with audio count only if `beside_audio` is set.
        """
        if not self._birdnet or (self._audio and not beside_audio):
            return []
        # The table that combines them says the same again.
        others = (name for name in self._texts if not Path(name).name.startswith("BirdNET_"))
        rivals = [
            listing for listing in self._labels(others).values() if listing.labels is not None
        ]
        if self._detections:
            if any(map(holds_detections, rivals)):
                return []
        elif rivals or any(map(_top, self._audio)):
            log.warning(
                "%s: BirdNET's results are not used, as label files or class folders give the "
                "labels; to use them, move them to a folder of their own",
                self.path,
            )
            return []
        elif self._audio:
            log.warning("%s: the labels are BirdNET's detections", self.path)
        return [span for name in self._birdnet for span in self._birdnet_result(name)]

    def _birdnet_result(self, name: str) -> list[Span]:
        """BirdNET repeats the audio's folders, so a result's place names its recording."""
        listing = read_listing(self.path / name)
        recording = self._neighbours.audio_for(name, listing.path)
        if len(set(listing.names or ())) > 1:
            return listing.spans()
        if self._neighbours.matching(name) or not listing.names:
            return listing.spans_in(recording, self._root / recording)
        audio = (self._root / name).parent / listing.names[0]
        recording = name[: name.rfind("/") + 1] + audio.name
        return listing.spans_in(recording, audio if audio.exists() else self._root / recording)

    def _tables(self, names: Iterable[str]) -> list[Listing]:
        listings = self._labels(names).values()
        return [t for t in listings if t.names is not None and t.labels is not None]

    def clips(self) -> list[Span]:
        """Every audio file, with no label."""
        return [Span(name, self._root / name) for name in self._audio]

    def doubt_of_table(self, rows: Iterable[Span]) -> str:
        """Any doubt that the rest of the folder casts on the table's rows.

        Audio that the table omits is an error if it has a label of its own, as a new class has.
        """
        assert self.table
        table, listed = self.table.path, _by_path(rows)
        omitted = [name for name in self._audio if self._root / name not in listed]
        if omitted:  # the table may reach a file through a link, or in another letter case
            files = set(map(identity_of, listed))
            omitted = [name for name in omitted if identity_of(self._root / name) not in files]
        no_class = {""} | {
            _top(name)
            for name in self._audio
            if not _is_class(_top(name), listed.get(self._root / name))
        }
        if labelled := [n for n in omitted if n in self.tracks or _top(n) not in no_class]:
            raise KcatError(
                f"{table}: it does not list {some(labelled)}. To use only what it lists, name the "
                "table in place of the folder; to use that audio too, add rows for it, or move the "
                "table out, so that class folders and tracks give the labels"
            )
        if unused := self._not_written_with(table.name, omitted):
            log.warning("%s: not listed, and so not used: %s", table, some(unused))
        folders = set(map(_top, self._audio)) - {""}
        if self.table.headless and not self.table.timed and len(folders) > 1 and folders < no_class:
            log.warning(
                "%s: its second column gives the classes, in place of the folders %s. If so, head "
                "its columns 'filename' and 'label'; if not, move it out",
                *(table, some(sorted(folders))),
            )
        doubts = (
            f"{table} and {track.path} label {name} differently; name one, or move the other"
            for name, track in self.tracks.items()
            if not _agree(listed.get(self._root / name), track.spans_in(name, self._root / name))
        )
        return next(doubts, "")

    def spans_and_doubt(self) -> tuple[list[Span], str]:
        """The spans where there is no table, and any doubt about their labels.

        A recording's track labels it, or else its first subfolder.
        """
        self._warn_of_unused()
        if not (self._audio or self.tracks):
            raise KcatError(f"{self.path}: holds no audio files and no labels")
        root, tracks = self._root, self.tracks
        spans = [span for name in tracks for span in tracks[name].spans_in(name, root / name)]
        rest = [
            Span(name, root / name, class_of_folder(_top(name)) or None)
            for name in self._audio
            if name not in tracks
        ]
        if tracks and (bare := [span.name for span in rest if span.label is None]):
            log.warning("%s: no label file, and so no events, for %s", self.path, some(bare))
        parts = set(map(_top, tracks))
        if len(parts) > 1 and (held := sorted(filter(EVALUATION.fullmatch, parts))):
            log.warning(
                "%s: the recordings in %s are used with all the others; to hold them out, name "
                "another subfolder",
                *(self.path, some(held)),
            )
        doubts = [
            *(doubt_of(track, alone=not self._audio) for track in tracks.values()),
            *self._doubts_of_classes(spans, rest),
            *self._doubts_of_unused(rest),
            self._doubt_of_splits(rest),
        ]
        return spans + rest, next(filter(None, doubts), "")

    def _not_written_with(self, table: str, names: list[str]) -> list[str]:
        """The files but for those that kcat wrote with this very table, and so meant to omit."""
        receipt = receipts.read(self.path / receipts.OF_FOLDER) if names else {}

        def kind_of(name: str) -> str | None:
            return receipts.kind_of(self.path / name, receipt.get(name, {}))

        kind = kind_of(table)
        return [name for name in names if kind is None or kind_of(name) != kind]

    def _doubts_of_classes(self, tracked: list[Span], rest: list[Span]) -> Iterator[str]:
        """A subfolder with tracks is a class only if some track names that class too."""
        classes = {class_key(span.label) for span in tracked if span.label} | {OTHERS}
        with_tracks = {_top(name): track.path for name, track in reversed(self.tracks.items())}
        for folder in sorted(set(with_tracks) & {span.label for span in rest if span.label}):
            if class_key(folder) not in classes:
                yield (
                    f"{self.path}: {some(span.name for span in rest if span.label == folder)} "
                    f"could be of the class '{folder}', or hold no events: the folder also has "
                    f"tracks, such as {with_tracks[folder]}, and none names that class. For the "
                    "class, move the recordings that have tracks to another folder; for no "
                    "events, give each of the others an empty track"
                )

    def _doubt_of_splits(self, rest: list[Span]) -> str:
        """Subfolders are hardly classes if all of them are named as the parts of a split."""
        folders = sorted({span.label for span in rest if span.label})
        if len(folders) < 2 or not all(map(_SPLIT.fullmatch, folders)):
            return ""
        return (
            f"{self.path}: {some(folders)} could be classes, or the parts of a split. For a part, "
            f"name it, as in {self.path / folders[-1]}; for classes, list them in a label table"
        )

    def _doubts_of_unused(self, rest: list[Span]) -> Iterator[str]:
        """Label files that may have been meant to label what is left to its subfolder."""
        class_of = {span.path: span.label for span in rest if span.label}
        classes = set(class_of.values())
        for name, listing in self._labels(self._texts).items():
            folder, is_table = _top(name), listing.names is not None
            if not folder and is_table and not self.tracks and len(classes) < 2:
                yield listing.doubt
            elif listing.labels is None:
                continue
            elif not (folder or self._neighbours.matching(name)):
                yield listing.doubt_if_alone
            elif is_table and folder in classes:
                rows = [row for row in listing.spans() if class_of.get(row.path) == folder]
                if not _is_class(folder, rows) or any(row.times for row in rows):
                    yield (
                        f"{listing.path}: it labels audio that could also be of the class "
                        f"'{folder}'; name the table in place of {self.path}, or move it out"
                    )

    def _warn_of_unused(self) -> None:
        """Name what may have been meant as audio or as labels. A README was not."""
        used, unread, orphans = {track.path for track in self.tracks.values()}, [], []
        filled = {*map(_top, self._audio), *map(_top, self.tracks)}
        bare = [name for name in self._contents.subfolders if name not in filled]
        outputs = {name for name in bare if (self.path / name / receipts.OF_FOLDER).is_file()}
        for name in (name for name in self._texts if _top(name) not in outputs):
            listing = self._listing(name)
            if not isinstance(listing, Listing):
                at_top = not _top(name) and name != DICTIONARY
                if self._neighbours.matching(name) or (at_top and _is_tabular(self.path / name)):
                    unread.append(listing)
            elif listing.path in used:
                continue
            elif holds_detections(listing):
                unread.append(detections_in(listing))
            elif listing.names:
                cause = "is in a subfolder" if _top(name) else "has no column 'label'"
                unread.append(NotLabels(f"{listing.path}: it {cause}"))
            elif listing.lines and not self._neighbours.matching(name):
                orphans.append(name)
        warn_of_unread(unread)
        if orphans:
            log.warning("%s: no audio of the same name beside %s", self.path, some(orphans))
        if unknown := self._contents.unknown:
            log.warning("%s: read neither as audio nor as labels: %s", self.path, some(unknown))
        if empty := [name for name in bare if name not in outputs]:
            log.warning("%s: no audio, and so no class, in %s", self.path, some(empty))

    def _labels(self, names: Iterable[str]) -> dict[str, Listing]:
        """Those of the files that hold labels. Detections that are wanted displace their rivals."""
        listings = {n: found for n in names if isinstance(found := self._listing(n), Listing)}
        if not self._audio:
            return listings
        detected = {name for name, listing in listings.items() if holds_detections(listing)}
        if not self._detections:
            return {name: listing for name, listing in listings.items() if name not in detected}

        def subject(name: str) -> tuple[str, ...] | None:
            """A track's recording. All tables have one subject."""
            return tuple(self._neighbours.matching(name)) if listings[name].names is None else None

        taken = set(map(subject, detected))
        return {
            n: found for n, found in listings.items() if n in detected or subject(n) not in taken
        }

    def _listing(self, name: str) -> Listing | NotLabels:
        if name not in self._listings:
            self._listings[name] = try_listing(self.path / name)
        return self._listings[name]


def doubt_of(track: Listing, *, alone: bool) -> str:
    """Why a track may be misread, if it may. It is `alone` if its audio is not beside it."""
    return (track.doubt_if_alone if alone else "") or track.doubt


def warn_of_unread(errors: list[NotLabels]) -> None:
    if errors:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        log.warning("not read as labels: %s%s", errors[0], more)


def add_track(tracks: dict[str, Listing], recording: str, track: Listing) -> None:
    if (first := tracks.setdefault(recording, track)) is not track:
        raise KcatError(
            f"{first.path} and {track.path} both label {recording}; name one, or move the other"
        )


def _top(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _is_tabular(path: Path) -> bool:
    """Whether a file is a table by its ending, or in any encoding by a tab in its first line."""
    if path.suffix.lower() != ".txt":
        return True
    with path.open("rb") as file:
        return b"\t" in file.readline(limits.LINE_LENGTH).strip()


def _by_path(spans: Iterable[Span]) -> dict[Path, list[Span]]:
    grouped: dict[Path, list[Span]] = {}
    for span in spans:
        grouped.setdefault(span.path, []).append(span)
    return grouped


def _is_class(folder: str, rows: list[Span] | None) -> bool:
    """Whether no row gives audio in a subfolder another label than that subfolder's name."""
    labels = (row.label or "" for row in rows or () if row.label != UNSURE)
    return all(class_key(label) == class_key(folder) for label in labels)


def _agree(rows: list[Span] | None, track: list[Span]) -> bool:
    """Whether a table's rows say what a track says, to the millisecond if they have times."""
    timed = any(row.times for row in rows or ())

    def facts(spans: list[Span]) -> set[tuple[str, tuple[float, ...]]]:
        return {
            (class_key(span.label), tuple(round(t, 3) for t in span.times or () if timed))
            for span in spans
            if span.label and (span.times or span.label != UNSURE)
        }

    return rows is None or facts(rows) == facts(track)
