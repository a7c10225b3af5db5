"""The table of decisions on disk, with whatever its owner has added to it."""

from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from pathlib import Path

from kcat.core.corpus import Span
from kcat.core.errors import CannotWrite, KcatError
from kcat.io.files import relative_name
from kcat.io.labels.columns import key
from kcat.io.labels.listing import Listing
from kcat.io.labels.sheet import Sheet, write_rows
from kcat.io.labels.text import NotLabels, Text
from kcat.io.labels.times import write_time

_REQUIRED = "filename", "onset", "offset", "event_label", "coverage"
_DETECTED = "detected_onset", "detected_offset", "detected_label"
_COLUMNS = _REQUIRED + _DETECTED
_PARTIAL = "partial"


@dataclass(frozen=True, eq=False)
class Row:
    decided: Span
    detected: Span
    """What the decision was about. In a row that a person added, it has no label."""
    notes: tuple[str, ...] = ()
    """The cells of the owner's own columns."""

    @cached_property
    def cells(self) -> tuple[str, ...]:
        return self.decided.name, *_cells(self.decided), _PARTIAL, *_cells(self.detected)


@dataclass(frozen=True)
class Table:
    rows: list[Row] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    """The headings of the owner's own columns."""
    title: str = ""
    """Any lines above the header."""

    @classmethod
    def read(cls, path: Path) -> "Table":
        """A file that is no table of decisions is an error, as it must not be replaced."""
        if not path.exists():
            return cls()
        if not path.is_file():
            raise CannotWrite(path, "it exists and is no regular file")
        text, known = Text(path), list(map(key, _COLUMNS))
        try:
            if not text.first:
                return cls()
        except NotLabels as error:
            raise _foreign(path, str(error).partition(": ")[2]) from None
        sheet = Sheet.find(text, known)
        if missing := [name for name in _REQUIRED if not sheet or key(name) not in sheet.keys]:
            raise _foreign(path, f"it has no column '{missing[0]}'")
        assert sheet
        cells = {name: sheet.named([key(name)]) or [""] * len(sheet.lines) for name in _COLUMNS}
        for line, coverage in zip(sheet.lines, cells["coverage"], strict=True):
            if coverage.lower() not in (_PARTIAL, ""):
                raise _foreign(path, f"the coverage in line {line} is not '{_PARTIAL}'")

        def spans(onsets: str, offsets: str, labels: str) -> list[Span]:
            columns = cells["filename"], cells[labels], cells[onsets], cells[offsets]
            return Listing(path, sheet.lines, *columns).spans()

        others = [at for at, name in enumerate(sheet.keys) if name not in known]
        notes = list(zip(*map(sheet.column, others), strict=True)) or [()] * len(sheet.lines)
        return cls(
            list(map(Row, spans("onset", "offset", "event_label"), spans(*_DETECTED), notes)),
            tuple(sheet.header[at] for at in others),
            "".join(text.lines[: sheet.header_line - 1]),
        )

    def text(self) -> str:
        file, blank = StringIO(), ("",) * len(self.notes)
        file.write(self.title)
        rows = (row.cells + (row.notes or blank) for row in self.rows)
        write_rows(file, _COLUMNS + self.notes, rows)
        return file.getvalue()


def name_in(table: Path, audio: Path) -> str:
    """The name that leads from a table to the audio."""
    name = relative_name(audio, table.parent.resolve())
    try:
        name.encode()
    except UnicodeEncodeError:
        raise CannotWrite(table, f"the name {name!a} is not UTF-8; rename that file") from None
    return name


def _cells(span: Span) -> tuple[str, ...]:
    return *(map(write_time, span.times) if span.times else ("", "")), span.label or ""


def _foreign(path: Path, cause: str) -> KcatError:
    return KcatError(
        f"{path}: it would be overwritten, but is not the table of a review: {cause}; "
        "mend it, move it, or choose another output"
    )
