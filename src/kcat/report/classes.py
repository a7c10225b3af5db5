"""What a corpus holds: examples and seconds of each class, and the examples too short to model."""

from collections import Counter
from collections.abc import Mapping, Set

from kcat.core.corpus import UNSURE, Corpus
from kcat.corpora.labelled import seconds_of, times_of, unjudged, unlabelled
from kcat.report.table import Table

TOO_SHORT = 0.04
"""Seconds. At the default shift, a frame for each of four states."""


def class_tables(
    corpus: Corpus, durations: Mapping[str, float], *, tested: Set[str] | None = None
) -> list[Table]:
    """`durations` holds each recording's seconds. `tested` names those in a split's test part."""
    examples = [span for span in corpus.spans if span.label not in (None, UNSURE)]
    lengths: dict[str | None, list[float]] = {}
    for span in examples:
        lengths.setdefault(span.label, []).append(seconds_of(span, durations))
    tests = Counter(span.label for span in examples if tested and span.name in tested)

    def row(name: str, seconds: list[float], test: int | None) -> list[str]:
        split = ["", ""] if test is None else [str(len(seconds) - test), str(test)]
        figures = f"{sum(seconds):.1f}", f"{min(seconds):.3f}", f"{max(seconds):.3f}"
        return [name, str(len(seconds)), *figures, *(split if tested is not None else [])]

    rows = [row(label, lengths[label], tests[label]) for label in corpus.labels]
    if examples:
        rows.append(
            row("(all)", [s for seconds in lengths.values() for s in seconds], tests.total())
        )
    for name, stretches in ("(unlabelled)", unlabelled), ("(unjudged)", unjudged):
        if gaps := [seconds_of(span, durations) for span in stretches(corpus, durations)]:
            rows.append(row(name, gaps, None))
    header = ["class", "examples", "seconds", "shortest", "longest"]
    tables = [Table(header + (["train", "test"] if tested is not None else []), rows)]

    short = [
        [span.name, str(span.label), *(f"{time:.3f}" for time in times_of(span, durations))]
        for span in examples
        if round(seconds_of(span, durations), 6) < TOO_SHORT
    ]
    if short:
        title = f"Too short to model (under {TOO_SHORT:g} s): {len(short)}"
        tables.append(Table(["filename", "label", "onset", "offset"], short, title))
    return tables
