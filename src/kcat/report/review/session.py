"""A queue of detections and their decisions, in the terms of the page's requests."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kcat.core.corpus import OTHERS, UNSURE, Span
from kcat.core.errors import KcatError
from kcat.io.outputs import Guard
from kcat.io.results import format_for
from kcat.io.saved import confidence_of
from kcat.report.review.decisions import LONGEST_LABEL, Decisions, Verdict
from kcat.report.review.inputs import Detection, read_detections
from kcat.report.review.matching import class_of
from kcat.report.review.media import LONGEST_VIEW, REACH


class Change(NamedTuple):
    """A verdict of None is no decision."""

    detection: int
    before: Verdict | None
    after: Verdict | None


class Review:
    """Any number of threads may use it."""

    def __init__(self, detections: Sequence[Detection], decisions: Decisions) -> None:
        self.detections, self.decisions = detections, decisions
        self._lock = threading.Lock()

    @classmethod
    def open(cls, inputs: Sequence[Path], table: Path, *, order_by: str | None = None) -> "Review":
        """Whatever would keep a decision from being saved is an error now."""
        if format_for(table, None) != "tsv":
            raise KcatError(f"{table}: decisions are a tab-separated table; name it NAME.tsv")
        for folder in filter(Path.is_dir, inputs):
            if table.resolve().is_relative_to(folder.resolve()):
                raise KcatError(
                    f"{table}: it would be taken for the labels of {folder}; put it outside"
                )
        Guard(inputs).require_no_input(table)
        decisions = Decisions(table)
        detections = read_detections(inputs, order_by=order_by)
        with decisions.editing():
            return cls(detections, decisions)

    def content(self) -> dict[str, Any]:
        """What the page starts with."""
        spans = [detection.span for detection in self.detections]
        names = {name: at for at, name in enumerate(dict.fromkeys(span.name for span in spans))}
        return {
            "table": str(self.decisions.path),
            "others": OTHERS,
            "unsure": UNSURE,
            "longestLabel": LONGEST_LABEL,
            "longestView": LONGEST_VIEW,
            "reach": REACH,
            "recordings": list(names),
            "detections": [
                (names[s.name], s.times, class_of(s), s.confidence, d.cluster, _is_saved(s))
                for s, d in zip(spans, self.detections, strict=True)
            ],
        }

    def state(self, revision: int | None = None) -> dict[str, Any]:
        """All verdicts, unless the table is still at this revision."""
        with self._lock:
            self.decisions.refresh()
            return self._state([] if revision == self.decisions.revision else None)

    def change(self, changes: Sequence[Change], revision: int) -> dict[str, Any]:
        """Make those changes whose `before` still holds, so that none undoes another's unseen."""
        decisions = self.decisions
        with self._lock:
            with decisions.editing():
                current = revision == decisions.revision
                made = [c for c in changes if self._verdict(c.detection) in (c.before, c.after)]
                decisions.forget(self._span(c.detection) for c in made if c.after is None)
                for number, _, after in made:
                    if after:
                        decisions.decide(self._span(number), after.label, after.times)
            numbers = [change.detection for change in made]
            whole = not current or len(made) < len(changes)
            return self._state(None if whole else numbers) | {"made": numbers}

    def count_judged(self) -> int:
        with self._lock:
            return sum(self._verdict(at) is not None for at in range(len(self.detections)))

    def _state(self, numbers: Sequence[int] | None) -> dict[str, Any]:
        verdicts = {
            number: (verdict := self._verdict(number)) and vars(verdict)
            for number in (range(len(self.detections)) if numbers is None else numbers)
        }
        labels, revision = self.decisions.labels, self.decisions.revision
        return {"revision": revision, "labels": labels, "verdicts": verdicts}

    def _span(self, number: int) -> Span:
        return self.detections[number].span

    def _verdict(self, number: int) -> Verdict | None:
        return self.decisions.verdict_on(self._span(number))


def _is_saved(span: Span) -> bool:
    """Whether it is a file of `listen --save`, whose event starts after a second."""
    return span.times is None and confidence_of(span.path) is not None
