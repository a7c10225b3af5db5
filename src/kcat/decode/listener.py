"""Run-on decoding of samples as they come."""

import math
from typing import NamedTuple

from numpy.typing import ArrayLike

from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain
from kcat.decode.events import Decoder, Search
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
        front_end, self._rate = decoder.model.front_end, as_rate(rate)
        decoder.model.require_rate(self._rate)
        framer = catalogue.stream(front_end, batch=decoder.model.step)
        self._frames = Chain(to_front_end(self._rate, front_end), framer)
        self._search, self._classes = Search(decoder), decoder.model.dictionary.classes
        self._announcer = Announcer(decoder.rules_by_label(rules or Rules()))
        self._heard, self._ended = 0, False
        self.changes: list[Change] = []
        """The starts and ends in the latest `push` or `flush`. Each start has one end."""

    def push(self, samples: ArrayLike) -> list[Event]:
        """Hear any number of samples. Returns the events that have now certainly ended."""
        if self._ended:
            raise KcatError("this listener was flushed; call listen() again for a new stream")
        audio = as_samples(samples)
        self._heard, self.changes, events = self._heard + len(audio), [], None
        for block in blocks_of(audio):
            for frames in self._frames.push(block):
                events = (events or []) + self._search.push(frames)
        return [] if events is None else self._announce(events, self._search.sounding(), self.time)

    def flush(self) -> list[Event]:
        """End the stream. Returns the events that were still open."""
        events = []
        if not self._ended:
            events = [event for block in self._frames.flush() for event in self._search.push(block)]
            events += self._search.flush(self.time)
        self._ended = True
        return self._announce(events, [], math.inf)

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
        latest = self._search.posteriors
        return {} if latest is None else dict(zip(self._classes, latest.tolist(), strict=True))

    def _announce(self, ended: list[Event], sounding: list[Event], now: float) -> list[Event]:
        self.changes = self._announcer.update(ended, sounding, now)
        return [
            Event(onset, offset, label, confidence)
            for _, label, onset, offset, confidence in self.changes
            if offset is not None
        ]
