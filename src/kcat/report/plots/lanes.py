"""What a timeline's lanes show: one recording's labels, hypotheses and probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, UNSURE, Corpus, Recording, Span
from kcat.core.coverage import is_unjudged_rest, uncovered
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.names import NameIndex
from kcat.io.archive import SCORES, Archive
from kcat.io.audio import probe
from kcat.io.source import read_source
from kcat.report.evaluate import system_names
from kcat.report.plots.spectrogram import between, pooled

_STEPS = 800
"""The most in a curve of probabilities: one for two columns of the picture."""


class Mark(NamedTuple):
    onset: float
    offset: float
    label: str
    confidence: float | None


@dataclass(frozen=True)
class Timeline:
    """What is known of a recording from `start` to `end`, in seconds."""

    audio: Path
    start: float
    end: float
    reference: list[Mark]
    hypotheses: dict[str, list[Mark]]
    probabilities: dict[str, Floats]
    """Of each class, in even steps from start to end."""

    @classmethod
    def read(
        cls,
        audio: Path,
        *,
        reference: Path | None = None,
        hypotheses: Sequence[Path] = (),
        scores: Path | None = None,
        dictionary: Dictionary | None = None,
        start: float = 0.0,
        end: float | None = None,
    ) -> "Timeline":
        """With no `reference`, any labels that lie beside the audio serve."""
        duration = probe(audio).duration
        stop = duration if end is None else min(end, duration)
        if not 0 <= start <= stop - 0.001:
            raise KcatError(f"{audio}: nothing lies between {start:g} and {stop:g} s")

        def marks(path: Path) -> list[Mark]:
            corpus = read_source(path)
            spans = _recording(dictionary.merge(corpus) if dictionary else corpus, audio).spans
            return [m for m in marks_of(spans, duration) if m.offset >= start and m.onset <= stop]

        systems = system_names(hypotheses) if hypotheses else []
        found = dict(zip(systems, map(marks, hypotheses), strict=True))
        curves = _probabilities(Archive(scores, SCORES), audio, start, stop) if scores else {}
        return cls(audio, start, stop, marks(reference or audio), found, curves)

    @property
    def classes(self) -> list[str]:
        """Those with an event to show, or else those that the model knows."""
        tracks = self.reference, *self.hypotheses.values()
        labels = {mark.label for track in tracks for mark in track}
        return sorted(labels or set(self.probabilities) - {OTHERS})


def marks_of(spans: Sequence[Span], duration: float) -> list[Mark]:
    """The labelled spans but for background. One with no times covers the recording.

    A `?` with no times covers only what no other span does.
    """
    marks = [
        Mark(*(span.times or (0.0, duration)), str(span.label), span.confidence)
        for span in spans
        if span.label and span.label != OTHERS and not is_unjudged_rest(span)
    ]
    if any(map(is_unjudged_rest, spans)):
        judged = [span for span in spans if span.label != UNSURE]
        marks += [Mark(*gap, UNSURE, None) for gap in uncovered(judged, duration)]
    return marks


def _recording(corpus: Corpus, audio: Path) -> Recording:
    """The one that is this file, or else the one whose name ends its path."""
    by_name, file = {recording.name: recording for recording in corpus.recordings}, audio.resolve()
    name = next(
        (recording.name for recording in corpus.recordings if recording.path.resolve() == file),
        None,
    )
    name = name or NameIndex(by_name, corpus.origin).find(str(audio.absolute()))
    if name is None:
        raise KcatError(f"{corpus.origin}: it does not name {audio}")
    return by_name[name]


def _probabilities(archive: Archive, audio: Path, start: float, end: float) -> dict[str, Floats]:
    index = archive.find(_recording(archive.corpus, audio))
    first, last = (round(time / archive.period) for time in (start, end))
    first = min(first, int(archive.lengths[index]) - 1)
    rows = int(np.clip(last, first + 1, archive.lengths[index])) - first
    columns = min(rows, _STEPS)
    sums = pooled(between(archive.blocks(index), first, first + rows), rows, columns, np.add)
    means = sums.T / np.bincount(np.arange(rows) * columns // rows)
    return dict(zip(archive.classes, means, strict=True))
