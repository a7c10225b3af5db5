"""The label or labels of each clip, or each given span of a recording."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats, sigmoid, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.core.errors import KcatError
from kcat.core.options import option
from kcat.core.stream import Chain
from kcat.data.extract import Store
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.corpus import decode_all
from kcat.decode.spans import clips_of, read_spans
from kcat.io.archive import ClipConfidences
from kcat.systems.base import ClipScores, Model

Ranking = list[tuple[str, float]]
"""Labels with their confidences, the best first."""

PRESENT = 0.5
"""The confidence from which a tagging model gives a clip a label."""


class _Answer(NamedTuple):
    """What was made of one clip."""

    rows: list[Span]
    confidences: Floats | None
    """Of each class, if they are to be saved."""


@dataclass(frozen=True)
class Classifier:
    model: Model
    best: int = 1
    """How many labels to rank."""
    reject: bool = False
    """Answer `others` when unsure."""
    variants: bool = False
    seconds: float | None = None
    """Hear no more than this of each span."""

    def decode(self, source: FeatureSource, scores: Path | None = None) -> list[Span]:
        """A row for each clip with its new label, and the runners-up as further columns.

        A tagging model gives a row for each label of a clip. With `scores`, the confidence of
        each class in each clip, and its probability in each step, are saved there too.
        """
        if self.model.tagging and self.best > 1:
            raise KcatError(
                f"this model gives a clip all of its labels, so {option('n_best')} does not apply; "
                f"{option('scores')} saves the confidence of every class"
            )
        corpus = source.corpus

        def answer(given: RecordingFrames, store: Store | None) -> list[_Answer]:
            clips = clips_of(corpus, given.recording)
            spans = [clip.times or (0.0, given.duration + 1) for clip in clips]
            frames = _scored(self.model, given.read(), store) if store else given.read()
            return [
                _Answer(self._rows(clip, scored), self._of_classes(scored) if store else None)
                for clip, scored in zip(
                    clips, self._score(frames, spans, given.duration), strict=True
                )
            ]

        if not scores:
            asked = (span for r in corpus.recordings if clips_of(corpus, r) for span in r.spans)
            source = source.only(corpus.with_spans(asked))
        decoded = decode_all(self.model, source, answer, scores, _clip_confidences)
        return [row for _, answers in decoded for answer in answers for row in answer.rows]

    @property
    def columns(self) -> list[str]:
        """The names of the columns that `decode` adds for the runners-up."""
        count = min(self.best, len(self._names))
        return [f"{name}{rank}" for rank in range(2, count + 1) for name in ("label", "confidence")]

    def classify(
        self,
        frames: Iterable[Floats],
        spans: Sequence[tuple[float, float]],
        duration: float = math.inf,
    ) -> list[Ranking]:
        """A ranking for each span, in one pass over a recording. The spans are sorted by onset."""
        return list(map(self.rank, self._score(frames, spans, duration)))

    def _score(
        self, frames: Iterable[Floats], spans: Sequence[tuple[float, float]], duration: float
    ) -> list[ClipScores]:
        """A recording whose `duration` is less than one frame holds nothing to go by."""
        heard = [(onset, min(offset, onset + (self.seconds or offset))) for onset, offset in spans]
        scores = read_spans(self.model, frames, heard, self.model.clip_scorer)
        if duration >= self.model.front_end.frame:
            return scores
        nothing = ClipScores(np.zeros(len(self.model.dictionary.variants)), silent=True, known=0)
        return [nothing] * len(spans)

    def rank(self, clip: ClipScores) -> Ranking:
        scores, confidences = self._confidences(clip)
        order = np.argsort(-scores, kind="stable")[: self.best]
        ranking = [(self._names[at], float(confidences[at])) for at in order]
        if self._refuses(clip, ranking[0][1]) and ranking[0][0] != OTHERS:
            rest = [pair for pair in ranking if pair[0] != OTHERS]
            return [(OTHERS, 1 - ranking[0][1]), *rest][: len(ranking)]
        return ranking

    def _confidences(self, clip: ClipScores) -> tuple[Floats, Floats]:
        """The log score and the confidence of each of `_names`."""
        scores = clip.scores if self.variants else self._best_variants(clip.scores)
        return scores, (sigmoid if self.model.tagging else softmax)(scores) * clip.known

    def _of_classes(self, clip: ClipScores) -> Floats:
        confidences = self._confidences(clip)[1]
        return self._best_variants(confidences) if self.variants else confidences

    def _best_variants(self, values: Floats) -> Floats:
        """From a value for each variant to the greatest in each class."""
        best = np.full(len(self.model.dictionary.classes), -np.inf)
        np.maximum.at(best, self.model.dictionary.class_indices, values)
        return best

    def _refuses(self, clip: ClipScores, confidence: float) -> bool:
        """Whether the answer is `others`, whichever label is the best with this confidence."""
        unsure = not clip.in_distribution or (self.model.tagging and confidence < PRESENT)
        return clip.silent or (self.reject and unsure)

    def _rows(self, span: Span, clip: ClipScores) -> list[Span]:
        best, *rest = self.rank(clip)
        labels = (self._tags(clip) if self.model.tagging else []) or [best]
        return [
            replace(span, label=label, confidence=confidence, extra=tuple(chain(*rest)))
            for label, confidence in labels
        ]

    def _tags(self, clip: ClipScores) -> Ranking:
        """The labels that a tagging model finds present. The background is none of them."""
        confidences = self._confidences(clip)[1]
        if self._refuses(clip, confidences.max()):
            return []
        present = [
            (self._names[at], float(confidences[at]))
            for at in np.flatnonzero(confidences >= PRESENT)
            if self.model.dictionary.label_of(self._names[at]) != OTHERS
        ]
        return sorted(present, key=lambda pair: -pair[1])

    @property
    def _names(self) -> tuple[str, ...]:
        return self.model.dictionary.variants if self.variants else self.model.dictionary.classes


def _clip_confidences(recordings: list[list[_Answer]]) -> ClipConfidences | None:
    if not (answers := list(chain(*recordings))):
        return None
    return ClipConfidences(
        np.arange(len(recordings)).repeat(list(map(len, recordings))),
        np.array([answer.rows[0].times or (math.nan, math.nan) for answer in answers], float),
        np.array([answer.confidences for answer in answers], float),
    )


def _scored(model: Model, frames: Iterable[Floats], store: Store) -> Iterator[Floats]:
    """Passes frames on, and stores the model's probabilities for them."""
    scorer = Chain(model.prepare(), model.scorer())
    for block in frames:
        for scores in scorer.push(block):
            store(model.posteriors(scores))
        yield block
    for scores in scorer.flush():
        store(model.posteriors(scores))
