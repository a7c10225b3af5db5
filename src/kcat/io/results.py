"""Hypotheses, written as they come."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from kcat.core.corpus import Span
from kcat.io.atomic import text_output


def write_results(
    path: Path | None,
    spans: Iterable[Span],
    *,
    timed: bool,
    events: bool,
    format: str | None = None,
    extra: Sequence[str] = (),
) -> None:
    """`extra` names the trailing columns, whose values each span has in `Span.extra`."""
    times = ["onset", "offset"] if timed or events else []
    with text_output(path) as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        label = "event_label" if events else "label"
        writer.writerow(["filename", *times, label, "confidence", *extra])
        file.flush()
        for span in spans:
            if span.onset is not None and span.offset is None:
                continue
            cells = (*(getattr(span, t) for t in times), span.label, span.confidence, *span.extra)
            writer.writerow(
                [span.name, *(f"{c:.3f}" if isinstance(c, float) else c for c in cells)]
            )
            file.flush()
