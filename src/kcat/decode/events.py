"""Finding events in a stream: the one decoder behind `decode --continuous` and `listen`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Event, Span
from kcat.core.stream import Chain
from kcat.data.extract import Store
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.corpus import decode_all
from kcat.search.grammar import restrict
from kcat.search.graph import Graph, compile_graph
from kcat.search.viterbi import Segment, Viterbi
from kcat.systems.base import Decoding, Loop, Model


class Onset(NamedTuple):
    """An event that has begun, and has not yet ended."""

    onset: float
    label: str


class _Track(NamedTuple):
    graph: Graph
    names: list[str | None]
    """What each unit's events are called; None for background."""
    beam: float


class Decoder:
    """A model and the graphs to search with it, for any number of recordings."""

    def __init__(self, model: Model, decoding: Decoding) -> None:
        if decoding.grammar:
            grammar = decoding.grammar.over(model.dictionary.classes)
            decoding = replace(decoding, grammar=grammar, tracks=1)
        self.model, self.decoding = model, decoding
        self.period = model.step * model.front_end.period
        self.tracks = [self._track(loop) for loop in model.loops(decoding)]

    def decode(self, source: FeatureSource, scores: Path | None = None) -> Iterator[Span]:
        """The events of each recording by onset, or one bare row where there is none.

        With `scores`, the probability of each class in each step is saved there too.
        """
        results = decode_all(self.model, source, self._events_in, scores)
        return (span for found, events in results for span in rows(found.name, found.path, events))

    def _events_in(self, recording: RecordingFrames, store: Store | None) -> list[Event]:
        search = Search(self, store)
        events = [event for block in recording.frames for event in search.push(block)]
        return by_onset([*events, *search.flush(recording.duration)])

    def _track(self, loop: Loop) -> _Track:
        units, variants = loop.units, loop.variants
        labels = [self.model.dictionary.label_of(variant) for variant in variants]
        origins: Iterable[int] = range(len(units))
        if self.decoding.grammar:
            units, origins = restrict(units, labels, self.decoding.grammar, loop.penalty)
        names = variants if self.decoding.variants else labels
        graph = compile_graph(units)
        return _Track(
            graph,
            [None if labels[at] == OTHERS else names[at] for at in origins],
            self.decoding.beam - graph.entry_weight.min(),
        )


class Search:
    """One pass over one recording. The size of its blocks does not change the events."""

    def __init__(self, decoder: Decoder, store: Store | None = None) -> None:
        self._store = store
        self._model, self._tracks, self._period = decoder.model, decoder.tracks, decoder.period
        self._scorer = Chain(self._model.prepare(), self._model.scorer())
        latency = decoder.decoding.max_latency
        patience = None if latency is None else int(latency / self._period)
        self._searches = [Viterbi(t.graph, beam=t.beam, patience=patience) for t in self._tracks]
        self.posteriors: Floats | None = None
        """Of each class, in the latest step."""

    def push(self, frames: Floats) -> list[Event]:
        """The events that have now certainly ended."""
        return [event for scores in self._scorer.push(frames) for event in self.advance(scores)]

    def advance(self, scores: Floats, posteriors: Floats | None = None) -> list[Event]:
        """Like `push`, from what the model's scorer gave. Several searches may share posteriors."""
        support = self._model.posteriors(scores) if posteriors is None else posteriors
        self.posteriors = support[-1]
        if self._store:
            self._store(support)
        return self._events(search.push(scores, support) for search in self._searches)

    def flush(self, duration: float) -> list[Event]:
        """The rest, for a recording that ends after `duration` seconds."""
        events = [event for scores in self._scorer.flush() for event in self.advance(scores)]
        events += self._events(search.flush() for search in self._searches)
        return [replace(e, offset=min(e.offset, duration)) for e in events if e.onset < duration]

    def onsets(self) -> list[Onset]:
        """The events that have certainly begun, and were not yet given out."""
        return [
            Onset(begun[1] * self._period, name)
            for track, search in zip(self._tracks, self._searches, strict=True)
            if (begun := search.begun()) and (name := track.names[begun[0]])
        ]

    def _events(self, by_track: Iterable[list[Segment]]) -> list[Event]:
        return [
            Event(start * self._period, stop * self._period, name, confidence)
            for track, segments in zip(self._tracks, by_track, strict=True)
            for unit, start, stop, confidence in segments
            if (name := track.names[unit])
        ]


def by_onset(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.onset, event.label))


def rows(name: str, path: Path, events: Iterable[Event | Onset]) -> Iterator[Span]:
    """A recording's rows in an event table."""
    empty = True
    for event in events:
        if isinstance(event, Onset):
            yield Span(name, path, event.label, event.onset)
        else:
            empty = False
            yield Span(
                name, path, event.label, event.onset, event.offset, confidence=event.confidence
            )
    if empty:
        yield Span(name, path)
