"""What every label format reads a file into, and the one place where that becomes spans."""

import logging
import math
import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, TypeVar

from kcat.core.corpus import UNSURE, Span
from kcat.core.errors import KcatError
from kcat.io.audio import is_audio, is_audio_name
from kcat.io.labels.spelling import tidy
from kcat.io.labels.times import read_times
from kcat.io.locate import Alias, Found, locate

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass
class Listing:
    """Columns of text, unchecked. A column that the file lacks is None."""

    path: Path
    lines: Sequence[int | str]
    """Where in the file each row is."""
    names: Sequence[str] | None = None
    """None in a track: a file that belongs to one recording, and does not say which."""
    labels: Sequence[str] | None = None
    onsets: Sequence[str] | None = None
    offsets: Sequence[str] | None = None
    lengths: Sequence[str] | None = None
    """In place of `offsets`."""
    groups: Sequence[str] | None = None
    folds: Sequence[str] | None = None
    confidences: Sequence[str] | None = None
    partial: Sequence[bool] | None = None
    """Whether each row says that the rest of its recording has not been judged."""
    events: bool = False
    headless: bool = False
    """Only its place says what a column holds."""
    root: Path | None = None
    """What names are relative to, if not the file's folder."""
    doubt: str = ""
    """Why the labels may be misread, as a message that names both readings."""
    doubt_if_alone: str = ""
    """Why a track may hold several recordings. Audio of its name beside it settles that."""
    notes: tuple[str, ...] = ()
    """Warnings for whoever uses the rows."""
    alias: Alias | None = None
    """For audio that may be saved under other names than the rows have."""
    companions: tuple[Path, ...] = ()
    """The other files that were read for it."""

    @property
    def timed(self) -> bool:
        return self.onsets is not None

    def files(self) -> list[Path]:
        """The audio that the rows name, and the companions."""
        return [*self._recordings.paths.values(), *self.companions]

    def noting(self, warning: str) -> "Listing":
        return replace(self, notes=(*self.notes, warning))

    def announce(self) -> None:
        """Say what a user of the rows should know. Many a listing is only looked at."""
        for note in self.notes:
            log.warning("%s", note)
        if found := self._recordings.elsewhere:
            if found.doubt:
                log.warning("%s: %s", self.path, found.doubt)
            elif found.files:
                log.info("%s: using the audio in %s", self.path, found.folder)

    def spans(self) -> list[Span]:
        """The rows of a listing that names its recordings."""
        names, paths, _ = self._recordings
        written = self.names or ()
        return self._spans(map(names.__getitem__, written), map(paths.__getitem__, written))

    def spans_in(self, name: str, audio: Path) -> list[Span]:
        """The rows of a track. An empty one says that nothing happens in its recording."""
        return self._spans(repeat(name), repeat(audio)) or [
            Span(name, audio, origin=str(self.path))
        ]

    def times(self) -> tuple[list[float | None], list[float | None]]:
        blank = [""] * len(self.lines)
        columns = self.onsets or blank, self.offsets or self.lengths or blank
        onsets, offsets = read_times(columns, self._origins.__getitem__)
        for row, (onset, offset) in enumerate(zip(onsets, offsets, strict=True)):
            if onset is None or offset is None:
                if onset != offset:
                    missing = "onset" if onset is None else "offset"
                    raise KcatError(f"{self._origins[row]}: the {missing} is missing")
            elif not self.offsets:
                offsets[row] = round(onset + offset, 9)
            elif offset < onset:
                raise KcatError(
                    f"{self._origins[row]}: the span is reversed: it starts at {columns[0][row]} "
                    f"and ends at {columns[1][row]}"
                )
        return onsets, offsets

    def refuse_footer(self) -> None:
        """Totals or a note below a table would pass for a recording with no label."""
        names, labels = self.names, self.labels
        if names and labels and not labels[-1] and names[-1]:
            last = Path(names[-1])
            # Where names lack an extension, only a timed table has rows with no label.
            odd = is_audio(Path(names[0])) or (not self.timed and all(labels[:-1]))
            if odd and len(names) > 1 and not is_audio(last) and last.suffix in ("", "."):
                raise KcatError(
                    f"{self.path}:{self.lines[-1]}: '{names[-1]}' is no audio file; "
                    "delete totals and notes below the table"
                )

    def keeping(self, rows: Sequence[int]) -> "Listing":
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        kept = {name: [v[row] for row in rows] for name, v in values.items() if isinstance(v, list)}
        return replace(self, **kept)  # type: ignore[arg-type]

    def without_events(self, labels: Collection[str]) -> "Listing":
        """Less the rows with these labels. A recording that has no other keeps a blank one."""
        void = [label in labels for label in self.labels or ()]
        if not any(void):
            return self
        names = self.names or [""] * len(void)
        heard = {name for name, is_void in zip(names, void, strict=True) if not is_void}
        quiet = {names[row]: row for row in reversed(range(len(void))) if names[row] not in heard}
        rows = [row for row, is_void in enumerate(void) if not is_void]
        kept = self.keeping([*rows, *quiet.values()])
        for cells in kept.labels, kept.onsets, kept.offsets, kept.lengths, kept.confidences:
            if isinstance(cells, list):
                cells[len(rows) :] = [""] * len(quiet)
        return kept

    def _spans(self, names: Iterable[str], paths: Iterable[Path]) -> list[Span]:
        spans = list(
            map(
                Span,
                names,
                paths,
                _each(lambda label: label if tidy(label) else None, self.labels),
                *self.times(),
                _each(_identifier, self.groups),
                _each(_identifier, self.folds),
                _each(_confidence, self.confidences),
                self._origins,
            )
        )
        return _with_unjudged(spans, self.partial) if self.partial else spans

    @cached_property
    def _origins(self) -> list[str]:
        file = str(self.path)
        return [f"{file}:{line}" for line in self.lines]

    @cached_property
    def _recordings(self) -> "_Recordings":
        written = self.names or ()
        if "" in written:
            where = self._origins[written.index("")]
            raise KcatError(f"{where}: the row has no filename; delete rows of units or notes")
        # A pipe has no folder of its own.
        root = (self.root or (self.path.parent if self.path.is_file() else Path())).resolve()
        spelled = {
            text: _respelled(text, root) if "\\" in text or not text.isascii() else (text, text)
            for text in dict.fromkeys(written)
        }
        plain = {text: os.path.normpath(on_disk) for text, (_, on_disk) in spelled.items()}
        found = locate(list(dict.fromkeys(plain.values())), root, self.path.stem, self.alias)
        names, paths, first = {}, {}, dict[str, str]()
        for text, (name, _) in spelled.items():
            file = found.files.get(plain[text], plain[text])
            if plain[text] in found.files and not is_audio_name(name):
                name += file[file.rindex(".") :]
            names[text] = first.setdefault(file, name)
            path = found.folder / file
            paths[text] = Path(os.path.normpath(path)) if file[0] == "." else path
        return _Recordings(names, paths, found if found.folder != root or found.doubt else None)


class _Recordings(NamedTuple):
    """The name and the path for each name as written. One file gets one name."""

    names: dict[str, str]
    paths: dict[str, Path]
    elsewhere: Found | None
    """What came of the search, if the audio is not where the names lead."""


def _with_unjudged(spans: list[Span], partial: Sequence[bool]) -> list[Span]:
    """The spans, and one untimed `UNSURE` for each recording that has a partial row."""
    kept, rests = [], dict[str, Span]()
    for span, is_partial in zip(spans, partial, strict=True):
        if is_partial and span.name not in rests:
            rests[span.name] = replace(span, label=UNSURE, onset=None, offset=None, confidence=None)
        kept.append(span)
    said = (None, UNSURE)  # by the new span, which takes the place of such a row
    kept = [s for s in kept if s.times or s.label not in said or s.name not in rests]
    return kept + list(rests.values())


def _respelled(text: str, root: Path) -> tuple[str, str]:
    """A name with plain slashes and composed accents, and how the disk spells it."""
    name = unicodedata.normalize("NFC", text).replace("\\", "/")
    forms = text, text.replace("\\", "/"), name, unicodedata.normalize("NFD", name)
    return name, next((form for form in forms if os.path.lexists(root / form)), name)


def _each(parse: Callable[[str], T], cells: Sequence[str] | None) -> Iterable[T | None]:
    """`parse` of each cell, called once for each distinct one."""
    if cells is None:
        return repeat(None)
    return map({cell: parse(cell) for cell in set(cells)}.__getitem__, cells)


def _identifier(cell: str) -> str | None:
    """A group or a fold, of which a spreadsheet may have made 3.0 out of 3."""
    return cell[:-2] if cell[-2:] in (".0", ",0") and cell[:-2].isdigit() else tidy(cell) or None


def _confidence(cell: str) -> float | None:
    """None where it is no number, as when an annotator wrote `sure`."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
