"""Finding events in a stream: the one decoder behind `decode --continuous` and `listen`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Event, Span
from kcat.core.stream import Chain, through
from kcat.data.extract import Store
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.corpus import decode_all
from kcat.decode.rules import Rule, Rules
from kcat.search import kernel
from kcat.search.grammar import restrict
from kcat.search.graph import compile_graph
from kcat.search.tracks import Found, Track, Tracks
from kcat.search.viterbi import Viterbi
from kcat.systems.base import Candidate, Decoding, Detection, Due, EventJudge, Loop, Model


class Decoder:
    """A model and the graphs to search with it, for any number of recordings."""

    def __init__(self, model: Model, decoding: Decoding) -> None:
        if decoding.grammar:
            grammar = decoding.grammar.over(model.dictionary.classes)
            decoding = replace(decoding, grammar=grammar, tracks=1)
        decoding = decoding.over(model.dictionary)
        self.model, self.decoding = model, decoding
        self.period = model.step * model.front_end.period
        self.tracks = [self._track(loop) for loop in model.loops(decoding)]
        latency = decoding.max_latency
        self.patience = None if latency is None else int(latency / self.period)
        self.min_confidences = model.min_confidences(decoding)

    def decode(self, source: FeatureSource, scores: Path | None = None) -> Iterator[Span]:
        """The events of each recording by onset, or one bare row where there is none.

        With `scores`, the probability of each class in each step is saved there too.
        """
        results = decode_all(self.model, source, self._events_in, scores)
        return (span for found, events in results for span in rows(found.name, found.path, events))

    def warm_up(self) -> None:
        """Load now what would else stall a live stream. Tracks of two states need no numba."""
        if (graph := self.tracks[0].graph).column.size > 2:
            kernel.always_compile()
            Viterbi(graph).push(np.zeros((1, max(*graph.column, *graph.support) + 1), np.float32))

    def rules_by_label(self, rules: Rules) -> dict[str, Rule]:
        """The rule for each label that events may have. A variant has that of its class."""
        dictionary = self.model.dictionary
        by_class = rules.over(dictionary)
        if not self.decoding.variants:
            return by_class
        pairs = zip(dictionary.variants, dictionary.labels, strict=True)
        return {variant: by_class[label] for variant, label in pairs if label in by_class}

    def _events_in(self, recording: RecordingFrames, store: Store | None) -> list[Event]:
        search = Search(self, store)
        if recording.spare_cores:
            events = search.push_all_ahead(recording.read)
        else:
            events = [event for block in recording.read() for event in search.push(block)]
        return by_onset([*events, *search.flush(recording.duration)])

    def _track(self, loop: Loop) -> Track:
        units, variants = loop.units, loop.variants
        labels = [self.model.dictionary.label_of(variant) for variant in variants]
        origins: Iterable[int] = range(len(units))
        if self.decoding.grammar:
            units, origins = restrict(units, labels, self.decoding.grammar, loop.penalty)
        names = variants if self.decoding.variants else labels
        graph = compile_graph(units)
        return Track(
            graph,
            [None if labels[at] == OTHERS else names[at] for at in origins],
            self.decoding.beam - graph.entry_weight.min(),
            None if self.decoding.grammar else loop.trigger,
        )


class Search:
    """One pass over one recording. The size of its blocks does not change the events."""

    def __init__(self, decoder: Decoder, store: Store | None = None) -> None:
        self._decoder, self._model, self._store = decoder, decoder.model, store
        judged = self._model.event_judge(decoder.decoding)
        self._judge: EventJudge | None
        scorer, self._judge = judged or (self._model.scorer(), None)
        self._scorer = Chain(self._model.prepare(), scorer)
        self._tracks = Tracks(decoder.tracks, decoder.patience)
        self._scores: Floats | None = None

    def push(self, frames: Floats) -> list[Event]:
        """The events that have now certainly ended."""
        return [event for scores in self._scorer.push(frames) for event in self.advance(scores)]

    def push_all_ahead(self, read: Callable[[], Iterator[Floats]]) -> list[Event]:
        """`push` of all that `read` gives. Another process scores it while this one searches."""
        scorer, events = self._scorer, []
        histories = self._judge.histories if self._judge else ()

        def score() -> Iterator[tuple[Floats, list[Floats]]]:
            for scores in through(scorer, read()):
                yield scores, [history.taken() for history in histories]

        for scores, heard in jobs.ahead(score):
            for history, rows in zip(histories, heard, strict=True):
                history.extend(rows)
            events += self.advance(scores)
        return events

    def advance(self, scores: Floats, posteriors: Floats | None = None) -> list[Event]:
        """Like `push`, from what the model's scorer gave. Several searches may share posteriors."""
        if posteriors is None and (self._store or not self._judge):
            posteriors = self._model.posteriors(scores)
        if self._store and posteriors is not None:
            self._store(posteriors)
        self._scores = scores[-1:]
        return self._events(self._tracks.push(scores, posteriors))

    def flush(self, duration: float) -> list[Event]:
        """The rest, for a recording that ends after `duration` seconds."""
        events = [event for scores in self._scorer.flush() for event in self.advance(scores)]
        events += self._events(self._tracks.flush())
        if duration < self._model.front_end.frame:
            return []
        return [replace(e, offset=min(e.offset, duration)) for e in events if e.onset < duration]

    def sounding(self) -> list[Event]:
        """The events that have certainly begun, each as far as it certainly lasts."""
        if self._judge:
            return self._timed(self._judge.sounding())
        return self._events(self._tracks.open(supported=True))

    def doubtful(self) -> dict[str, float]:
        """The onset of each open event that a judge looks at, however unsure of it it is."""
        if not self._judge:
            return {}
        period = self._model.front_end.period
        return {detection.label: detection.start * period for detection in self._judge.sounding()}

    def due(self, sounding: Iterable[Event]) -> Due:
        """How long frames may wait, given what `sounding` has just returned."""
        sure = {event.label for event in sounding}
        return self._judge.due(self._tracks.undecided, sure) if self._judge else Due(0, 0)

    @property
    def posteriors(self) -> Floats | None:
        """The probability of each class in the latest step."""
        return None if self._scores is None else self._model.posteriors(self._scores)[0]

    def _events(self, found: list[Found]) -> list[Event]:
        if not self._judge:
            period = self._decoder.period
            return [Event(f.start * period, f.stop * period, f.label, f.support) for f in found]
        step, tracks = self._model.step, self._tracks
        candidates = [
            Candidate(span.label, span.start * step, span.stop * step, ended)
            for spans, ended in ((found, True), (tracks.open(), False))
            for span in spans
        ]
        return self._timed(
            self._judge.update(candidates, lambda label: tracks.settled(label) * step)
        )

    def _timed(self, detections: Iterable[Detection]) -> list[Event]:
        """Those that are confident enough, in seconds."""
        period, least = self._model.front_end.period, self._decoder.min_confidences
        return [
            Event(start * period, stop * period, label, confidence)
            for label, start, stop, confidence in detections
            if confidence >= least[label]
        ]


def by_onset(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.onset, event.label))


def rows(name: str, path: Path, events: Sequence[Event]) -> list[Span]:
    """A recording's rows in an event table."""
    spans = [Span(name, path, e.label, e.onset, e.offset, confidence=e.confidence) for e in events]
    return spans or [Span(name, path)]
