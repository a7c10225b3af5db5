"""Run-on decoding of samples as they come."""

import math
from dataclasses import replace
from typing import NamedTuple

from numpy.typing import ArrayLike

from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain
from kcat.decode.events import Decoder, Search
from kcat.decode.gate import Gate
from kcat.decode.rules import Announcer, Change, Rules
from kcat.features import catalogue
from kcat.io.samples import as_rate, as_samples, blocks_of, to_front_end


class Onset(NamedTuple):
    """An event that has begun, and has not yet ended."""

    onset: float
    label: str


class Listener:
    """Finds the events in one stream, in constant memory."""

    def __init__(self, decoder: Decoder, rate: int, rules: Rules | None = None) -> None:
        decoder.warm_up()
        self._decoder, self._rate = decoder, as_rate(rate)
        decoder.model.require_rate(self._rate)
        self._announcer = Announcer(decoder.rules_by_label(rules or Rules()))
        self._heard, self._ended = 0, False
        self.changes: list[Change] = []
        """The starts and ends in the latest call. Each start has one end."""
        self._begin()

    def push(self, samples: ArrayLike) -> list[Event]:
        """Hear any number of samples. Returns the events that have now certainly ended."""
        if self._ended:
            raise KcatError("this listener was flushed; call listen() again for a new stream")
        audio, search = as_samples(samples), self._search
        self._heard, self.changes, events = self._heard + len(audio), [], None
        for block in blocks_of(audio):
            for frames in self._frames.push(block):
                events = (events or []) + search.push(frames)
        if events is None:
            return []
        sounding = search.sounding()
        doubtful = {label: self._start + onset for label, onset in search.doubtful().items()}
        events = self._announce(events, sounding, self.time, doubtful)
        due = search.due(sounding)
        may_rest = self._decoder.patience is None and not self._announcer.is_timing
        self._gate.due = due if may_rest else due._replace(calm=due.alert)
        return events

    def interrupt(self) -> list[Event]:
        """Audio was lost here, so end and return the open events. The stream can go on."""
        events = []
        if self.time > self._start:
            events = [event for block in self._frames.flush() for event in self._search.push(block)]
            events += self._search.flush(self.time - self._start)
        events = self._announce(events, [], math.inf, {})
        self._begin()
        return events

    def flush(self) -> list[Event]:
        """End the stream. Returns the events that were still open."""
        self._ended = True
        return self.interrupt()

    @property
    def time(self) -> float:
        """Seconds heard so far."""
        return self._heard / self._rate

    @property
    def sounding(self) -> list[Onset]:
        """The events that have certainly begun, and have not yet been returned."""
        return [Onset(event.onset, event.label) for event in self._announcer.sounding()]

    @property
    def confidences(self) -> dict[str, float]:
        """How likely each class is in the latest step; empty before the first."""
        latest, classes = self._search.posteriors, self._decoder.model.dictionary.classes
        return {} if latest is None else dict(zip(classes, latest.tolist(), strict=True))

    def _begin(self) -> None:
        model = self._decoder.model
        framer = catalogue.stream(model.front_end, batch=model.step)
        self._gate = Gate(model.front_end)
        self._frames = Chain(to_front_end(self._rate, model.front_end), self._gate, framer)
        self._search, self._start = Search(self._decoder), self.time

    def _announce(
        self, ended: list[Event], sounding: list[Event], now: float, doubtful: dict[str, float]
    ) -> list[Event]:
        if start := self._start:
            ended, sounding = (
                [replace(e, onset=start + e.onset, offset=start + e.offset) for e in events]
                for events in (ended, sounding)
            )
        self.changes = self._announcer.update(ended, sounding, now, doubtful)
        return [
            Event(onset, offset, label, confidence)
            for _, label, onset, offset, confidence in self.changes
            if offset is not None
        ]
