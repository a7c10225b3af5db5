"""Run-on decoding of samples as they come."""

from numpy.typing import ArrayLike

from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain
from kcat.decode.events import Decoder, Onset, Search
from kcat.features import catalogue
from kcat.io.samples import as_rate, as_samples, blocks_of, to_front_end
from kcat.search import kernel


class Listener:
    """Finds the events in one stream, in constant memory."""

    def __init__(self, decoder: Decoder, rate: int) -> None:
        kernel.compiled()
        front_end, self._rate = decoder.model.front_end, as_rate(rate)
        decoder.model.require_rate(self._rate)
        self._frames = Chain(to_front_end(self._rate, front_end), catalogue.stream(front_end))
        self._search, self._classes = Search(decoder), decoder.model.dictionary.classes
        self._heard, self._ended = 0, False

    def push(self, samples: ArrayLike) -> list[Event]:
        """Hear any number of samples. Returns the events that have now certainly ended."""
        if self._ended:
            raise KcatError("this listener was flushed; call listen() again for a new stream")
        audio = as_samples(samples)
        frames = (frames for block in blocks_of(audio) for frames in self._frames.push(block))
        events = [event for block in frames for event in self._search.push(block)]
        self._heard += len(audio)
        return events

    def flush(self) -> list[Event]:
        """End the stream. Returns the events that were still open."""
        if self._ended:
            return []
        self._ended = True
        events = [event for block in self._frames.flush() for event in self._search.push(block)]
        return events + self._search.flush(self.time)

    @property
    def time(self) -> float:
        """Seconds heard so far."""
        return self._heard / self._rate

    @property
    def sounding(self) -> list[Onset]:
        """The events that have certainly begun, and have not yet been returned."""
        return [] if self._ended else self._search.onsets()

    @property
    def confidences(self) -> dict[str, float]:
        """How likely each class is in the latest step; empty before the first."""
        latest = self._search.posteriors
        return {} if latest is None else dict(zip(self._classes, latest.tolist(), strict=True))
