"""One label for each clip, or each given span of a recording."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from kcat.core.arrays import Floats, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.core.stream import through
from kcat.model.base import Judge, Model, Verdict
from kcat.recognize.feed import Feed, Take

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

    def decode(self, feed: Feed) -> list[Span]:
        """The feed's spans with their new labels, and the runners-up as further columns."""
        # In a timed table, a row with neither times nor label says that there is no span.
        given = (s for s in feed.corpus.spans if s.times or s.label or not feed.corpus.timed)
        results = feed.only(feed.corpus.with_spans(given)).map(self._take, "Decoding")
        return [
            replace(span, label=label, confidence=confidence, extra=tuple(chain(*rest)))
            for recording, rankings in results
            for span, ((label, confidence), *rest) in zip(recording.spans, rankings, strict=True)
        ]

    @property
    def columns(self) -> list[str]:
        """The names of those further columns."""
        count = min(self.best, len(self._names))
        return [f"{name}{rank}" for rank in range(2, count + 1) for name in ("label", "confidence")]

    def classify(
        self, frames: Iterable[Floats], spans: Sequence[tuple[float, float]]
    ) -> list[Ranking]:
        """One pass over a recording's frames, however many spans it has. They come by onset."""
        front_end, endless = self.model.front_end, 1 << 62
        waiting = deque(
            (at, *front_end.frames(onset, min(offset, onset + (self.seconds or offset)), endless))
            for at, (onset, offset) in enumerate(spans)
        )
        hearing: list[tuple[int, int, int, Judge]] = []
        rankings: dict[int, Ranking] = {}
        position = 0
        for block in through(self.model.prepare(), frames):
            end = position + len(block)
            while waiting and waiting[0][1] < end:
                hearing.append((*waiting.popleft(), self.model.judge()))
            for at, start, stop, judge in hearing:
                judge.push(block[max(0, start - position) : stop - position])
                if stop <= end:
                    rankings[at] = self.rank(judge.verdict())
            hearing, position = [own for own in hearing if own[2] > end], end
        for at, start, stop in waiting:  # they start in the last half of the last frame
            judge = self.model.judge()
            judge.push(block[-1:])
            hearing.append((at, start, stop, judge))
        rankings |= {at: self.rank(judge.verdict()) for at, _, _, judge in hearing}
        return [rankings[at] for at in range(len(spans))]

    def rank(self, verdict: Verdict) -> Ranking:
        scores = verdict.scores
        if not self.variants:
            scores = np.full(len(self._names), -np.inf)
            np.maximum.at(scores, self.model.dictionary.class_indices, verdict.scores)
        confidences = softmax(scores)
        order = np.argsort(-scores, kind="stable")[: self.best]
        ranking = [(self._names[at], float(confidences[at])) for at in order]
        if (verdict.silent or (self.reject and not verdict.familiar)) and ranking[0][0] != OTHERS:
            rest = [pair for pair in ranking if pair[0] != OTHERS]
            return [(OTHERS, 1 - ranking[0][1]), *rest][: len(ranking)]
        return ranking

    @property
    def _names(self) -> tuple[str, ...]:
        return self.model.dictionary.variants if self.variants else self.model.dictionary.classes

    def _take(self, take: Take) -> list[Ranking]:
        spans = [span.times or (0.0, take.duration + 1) for span in take.recording.spans]
        return self.classify(take.frames, spans)
