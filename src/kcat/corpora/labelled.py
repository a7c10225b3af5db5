"""Labelled audio: reading it with every check, and the time that its labels do and do not cover."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

from kcat.core.corpus import OTHERS, UNSURE, Corpus, Span
from kcat.core.coverage import uncovered, with_timed_rest
from kcat.core.errors import KcatError, some
from kcat.io.check import check_audio
from kcat.io.source import read_source

log = logging.getLogger(__name__)


def read_labelled(
    source: Path, *, skip_bad: bool = False
) -> tuple[Corpus, dict[str, float], list[str]]:
    """As `checked`, for a source in which every example has a label and no class is lost."""
    listed = read_source(source)
    listed.require_labels()
    if not listed.labels:
        raise KcatError(f"{source}: it holds no labelled audio")
    corpus, durations, faults = checked(listed, skip_bad=skip_bad)
    if lost := sorted(set(listed.labels) - set(corpus.labels)):
        raise KcatError(f"{source}: no usable example is left of {some(lost)}")
    return corpus, durations, faults


def checked(corpus: Corpus, *, skip_bad: bool) -> tuple[Corpus, dict[str, float], list[str]]:
    """As `check_audio`, with a warning for each file that is left out."""
    good, durations, faults = check_audio(corpus, skip_bad=skip_bad)
    for fault in faults:
        log.warning("left out: %s", fault)
    return good, durations, faults


def times_of(span: Span, durations: Mapping[str, float]) -> tuple[float, float]:
    return span.times or (0.0, durations[span.name])


def seconds_of(span: Span, durations: Mapping[str, float]) -> float:
    onset, offset = times_of(span, durations)
    return offset - onset


def unlabelled(corpus: Corpus, durations: Mapping[str, float]) -> Iterator[Span]:
    """The stretches that no label covers, as spans of `others`."""
    for recording in corpus.recordings:
        for onset, offset in uncovered(recording.spans, durations[recording.name]):
            yield Span(recording.name, recording.path, OTHERS, onset, offset)


def unjudged(corpus: Corpus, durations: Mapping[str, float]) -> Iterator[Span]:
    """The stretches that are neither event nor background."""
    for recording in corpus.recordings:
        spans = with_timed_rest(recording.spans, durations[recording.name])
        yield from (span for span in spans if span.label == UNSURE)
