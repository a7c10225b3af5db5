"""One label for each clip, or each given span of a recording."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from kcat.core.arrays import Floats, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.core.stream import Chain, through
from kcat.data.extract import Store
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.corpus import decode_all
from kcat.systems.base import ClipScorer, ClipScores, Model

Ranking = list[tuple[str, float]]
"""Labels with their confidences, the best first."""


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
        """The source's spans with their new labels, and the runners-up as further columns.

        With `scores`, the probability of each class in each step is saved there too.
        """
        timed = source.corpus.timed

        def asked(spans: Iterable[Span]) -> list[Span]:
            """In a timed table, a row with neither times nor label says that there is no span."""
            return [span for span in spans if span.times or span.label or not timed]

        def rank_spans(given: RecordingFrames, store: Store | None) -> list[Ranking]:
            spans = [s.times or (0.0, given.duration + 1) for s in asked(given.recording.spans)]
            frames = _scored(self.model, given.frames, store) if store else given.frames
            return self.classify(frames, spans, given.duration)

        if not scores:
            source = source.only(source.corpus.with_spans(asked(source.corpus.spans)))
        return [
            replace(span, label=label, confidence=confidence, extra=tuple(chain(*rest)))
            for recording, ranked in decode_all(self.model, source, rank_spans, scores)
            for span, ((label, confidence), *rest) in zip(
                asked(recording.spans), ranked, strict=True
            )
        ]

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
        """A ranking for each span, in one pass over a recording. The spans are sorted by onset.

        A recording whose `duration` is less than one frame holds nothing to go by.
        """
        front_end, endless = self.model.front_end, 1 << 62
        waiting = deque(
            (at, *front_end.frames(onset, min(offset, onset + (self.seconds or offset)), endless))
            for at, (onset, offset) in enumerate(spans)
        )
        scoring: list[tuple[int, int, int, ClipScorer]] = []
        rankings: dict[int, Ranking] = {}
        position = 0
        for block in through(self.model.prepare(), frames):
            end = position + len(block)
            while waiting and waiting[0][1] < end:
                scoring.append((*waiting.popleft(), self.model.clip_scorer()))
            for at, start, stop, scorer in scoring:
                scorer.push(block[max(0, start - position) : stop - position])
                if stop <= end:
                    rankings[at] = self.rank(scorer.finish())
            scoring, position = [entry for entry in scoring if entry[2] > end], end
        for at, start, stop in waiting:  # they start in the last half of the last frame
            scorer = self.model.clip_scorer()
            scorer.push(block[-1:])
            scoring.append((at, start, stop, scorer))
        rankings |= {at: self.rank(scorer.finish()) for at, _, _, scorer in scoring}
        if duration < front_end.frame:
            nothing = ClipScores(
                np.zeros(len(self.model.dictionary.variants)), silent=True, known=0
            )
            return [self.rank(nothing) for _ in spans]
        return [rankings[at] for at in range(len(spans))]

    def rank(self, clip: ClipScores) -> Ranking:
        scores = clip.scores
        if not self.variants:
            scores = np.full(len(self._names), -np.inf)
            np.maximum.at(scores, self.model.dictionary.class_indices, clip.scores)
        confidences = softmax(scores) * clip.known
        order = np.argsort(-scores, kind="stable")[: self.best]
        ranking = [(self._names[at], float(confidences[at])) for at in order]
        if (clip.silent or (self.reject and not clip.in_distribution)) and ranking[0][0] != OTHERS:
            rest = [pair for pair in ranking if pair[0] != OTHERS]
            return [(OTHERS, 1 - ranking[0][1]), *rest][: len(ranking)]
        return ranking

    @property
    def _names(self) -> tuple[str, ...]:
        return self.model.dictionary.variants if self.variants else self.model.dictionary.classes


def _scored(model: Model, frames: Iterable[Floats], store: Store) -> Iterator[Floats]:
    """Passes frames on, and stores the model's probabilities for them."""
    scorer = Chain(model.prepare(), model.scorer())
    for block in frames:
        for scores in scorer.push(block):
            store(model.posteriors(scores))
        yield block
    for scores in scorer.flush():
        store(model.posteriors(scores))
