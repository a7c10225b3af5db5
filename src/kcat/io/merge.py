"""Several sources as one corpus to train on, in which corrections have the last word."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kcat.core.corpus import OTHERS, UNSURE, Corpus, Recording, Span
from kcat.core.coverage import is_unjudged_rest
from kcat.core.errors import some
from kcat.core.names import class_key
from kcat.io.files import relative_name
from kcat.io.source import spelled_alike

log = logging.getLogger(__name__)


def merged(sources: Sequence[Corpus]) -> Corpus:
    """A file is one recording, whatever each source calls it.

    A source that covers only its own rows in a recording overrules the others there, and a later
    one of that kind overrules an earlier. Rows that are the same count once.
    """
    if len(sources) == 1:
        return sources[0]
    by_file: dict[str, list[Recording]] = {}
    for source in sources:
        source.require_labels()
        for recording in source.recordings:
            by_file.setdefault(os.path.realpath(recording.path), []).append(recording)
    names = Counter(recordings[0].name for recordings in by_file.values())
    spans = []
    for first, *more in by_file.values():
        name = first.name if names[first.name] == 1 else relative_name(first.path, Path.cwd())
        spans += [replace(span, name=name, path=first.path) for span in _rows([first, *more])]
    corpus = Corpus(
        tuple(spelled_alike(spans)),
        ", ".join(source.origin for source in sources),
        any(source.timed for source in sources),
        any(source.events for source in sources),
    )
    left = {OTHERS, *map(class_key, corpus.labels)}
    if gone := {label for s in sources for label in s.labels if class_key(label) not in left}:
        log.warning("the corrections leave no example of %s", some(sorted(gone)))
    return corpus


def _rows(recordings: list[Recording]) -> Iterator[Span]:
    """What is left of several sources' rows for one file."""
    corrections = [r for r in recordings if any(map(is_unjudged_rest, r.spans))]
    rows = [span for r in recordings if r not in corrections for span in r.spans]
    # Full labels with times go on saying that the rest is background. A clip's label does not.
    complete = any(span.times or span.label is None for span in rows)
    rest, marked = None, {row for row in rows if row.times and row.confidence is None}
    for recording in corrections:
        rest = next(filter(is_unjudged_rest, recording.spans))
        judged = [span for span in recording.spans if not is_unjudged_rest(span)]
        if not judged:  # the whole file was marked as unsure
            rows, complete = [], False
        kept = [row for row in rows if not any(_overrules(s, row, row in marked) for s in judged)]
        rows = kept + judged
    rows += [rest] if rest and not complete else []
    distinct = {(span.label, span.times): span for span in reversed(rows)}
    return (span for span in distinct.values() if span.label or len(distinct) == 1)


def _overrules(correction: Span, row: Span, is_marked: bool) -> bool:
    """Whether both are about the same sound: either is the whole file, or they mostly overlap.

    To reject a detection says nothing against an event that a person has marked there.
    """
    if is_marked and correction.label in (OTHERS, UNSURE):
        return False
    if correction.times is None or row.times is None:
        return True
    onsets, offsets = zip(correction.times, row.times, strict=True)
    return bool(2 * (min(offsets) - max(onsets)) >= max(offsets) - min(onsets))
