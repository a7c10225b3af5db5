"""What a person has decided about detections, kept in a label table that `train` reads."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from kcat.core import limits
from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.core.names import respellings
from kcat.io.atomic import write_text, writing
from kcat.io.files import hidden_beside
from kcat.io.labels.spelling import spellings
from kcat.io.lock import locked
from kcat.io.saved import keep
from kcat.report.review.matching import DetectionIndex, class_of
from kcat.report.review.table import Row, Table, name_in

LONGEST_LABEL = 200
_PATIENCE = 10.0
"""Seconds to wait for another review to finish its write."""


@dataclass(frozen=True)
class Verdict:
    """What a sound is, and when. With no times, it is about a whole clip."""

    label: str
    times: tuple[float, float] | None = None


class Decisions:
    """A table of decisions, which other reviews and its owner may change at any time.

    Each change is made to the table as it then is on disk, and is there when the call returns.
    One object serves one thread at a time.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.revision = 0
        """Grows whenever the table is found changed, or is changed from here."""
        self._stored: bytes | None = None
        self._table, self._index = Table(), DetectionIndex[Row]()
        self._labels: dict[str, None] = {}
        self._name_of = cache(partial(name_in, path))
        self._editing = self._changed = False
        self.refresh()

    def __len__(self) -> int:
        return len(self._table.rows)

    @property
    def labels(self) -> list[str]:
        """Those that the table uses, the earliest first."""
        return list(self._labels)

    def verdict_on(self, detection: Span) -> Verdict | None:
        """As of the last change or `refresh`."""
        row = self._index.find(detection)
        return Verdict(row.decided.label, row.decided.times) if row and row.decided.label else None

    def decide(self, detection: Span, label: str, times: tuple[float, float] | None = None) -> None:
        """Give a detection a label, and perhaps other borders, in place of any earlier decision."""
        times = times or detection.times
        if times and not 0 <= times[0] <= times[1] <= limits.SECONDS:
            raise KcatError(f"{self.path}: {times[0]:g} to {times[1]:g} s is no span of time")
        label = self._spelled(label)
        keep(detection.path)
        with self.editing():
            name = self._name_of(detection.path)
            decided = Span(name, detection.path, label, *(times or (None, None)))
            detected = replace(detection, label=class_of(detection))
            if earlier := self._index.find(detection):
                row = Row(
                    decided, earlier.detected if earlier.detected.label else detected, earlier.notes
                )
                self._set([row if other is earlier else other for other in self._table.rows])
            else:
                self._table.rows.append(row := Row(decided, detected))
                self._enter(row)
            self._changed = True

    def forget(self, detections: Iterable[Span]) -> None:
        """Take back the decisions about these detections."""
        with self.editing():
            if gone := set(filter(None, map(self._index.find, detections))):
                self._set([row for row in self._table.rows if row not in gone])
                self._changed = True

    def refresh(self) -> None:
        """Take in what others have written."""
        with writing(self.path):
            stored = self.path.read_bytes() if self.path.is_file() else b""
            if stored != self._stored or not stored:
                self._table = Table.read(self.path)
                self._set(self._table.rows)
                self.revision += stored != self._stored
                self._stored = stored

    @contextmanager
    def editing(self) -> Iterator[None]:
        """All the block's changes are one write, or none. No other review writes meanwhile."""
        if self._editing:
            yield
            return
        with _locked(self.path):
            self.refresh()
            before, self._editing, self._changed = list(self._table.rows), True, False
            try:
                yield
                if self._changed:
                    write_text(self.path, text := self._table.text())
                    self._stored, self.revision = text.encode(), self.revision + 1
            except BaseException:
                self._set(before)
                raise
            finally:
                self._editing = False

    def _spelled(self, label: str) -> str:
        """A label as the reader of tables would take it."""
        if label in self._labels:
            return label
        limits.check("the length of a class's name", len(label), LONGEST_LABEL)
        if label.encode(errors="ignore").decode() != label:
            raise KcatError(f"{self.path}: {label!a} is not valid text")
        if not (name := spellings([label], lambda _: str(self.path)).get(label)):
            raise KcatError(f"{self.path}: a class needs a name")
        return respellings([name], self._labels).get(name, name)

    def _set(self, rows: list[Row]) -> None:
        self._table, self._index = replace(self._table, rows=rows), DetectionIndex()
        self._labels = {}
        for row in rows:
            self._enter(row)

    def _enter(self, row: Row) -> None:
        about = row.detected if row.detected.label else row.decided
        self._index.add(about.path, about.times, row.detected.label, row)
        if row.decided.label:
            self._labels[row.decided.label] = None


@contextmanager
def _locked(table: Path) -> Iterator[None]:
    lock = hidden_beside(table.resolve(), ".lock")
    with writing(table):
        lock.parent.mkdir(parents=True, exist_ok=True)
        if not lock.exists():  # closing a file ends every lock that this process has on it
            lock.touch()
    with locked(lock, f"{table}: cannot write it: another review keeps it locked", _PATIENCE):
        yield
