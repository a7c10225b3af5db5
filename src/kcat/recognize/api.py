"""kcat inside another program: arrays of samples in, labels and events out."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain, Stream, through
from kcat.features import catalogue
from kcat.io.mono import Downmix, Resampler
from kcat.model.base import Decoding, Model
from kcat.model.files import load_model
from kcat.recognize.clips import Classifier, Ranking
from kcat.recognize.encoding import ready
from kcat.recognize.events import Decoder, Onset, Search
from kcat.search import kernel

__all__ = ["Event", "KcatError", "Listener", "Onset", "Recogniser", "load"]


def load(
    path: str | PathLike[str], *, encoder: str | None = None, device: str | None = None
) -> "Recogniser":
    """Open a model that `kcat train` or `kcat train-hmm` wrote.

    For the pretrained system, `encoder` and `device` are as on the command line.
    """
    return Recogniser(ready(load_model(Path(path)), encoder, device))


class Recogniser:
    """A model that takes arrays.

    Samples have shape (samples,) or (samples, channels), at any `rate` in Hz. They are floats with
    full scale at 1, or signed integers with full scale at their type's limit.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.classes: tuple[str, ...] = model.dictionary.classes

    def classify(self, samples: ArrayLike, rate: int, *, reject: bool = False) -> Ranking:
        """Every class with its confidence, the best first, as `kcat decode` ranks them."""
        if not len(audio := _as_audio(samples)):
            raise KcatError("there are no samples to classify")
        frames = through(_front(self.model, rate), _blocks(audio))
        classifier = Classifier(self.model, best=len(self.classes), reject=reject)
        return classifier.classify(frames, [(0.0, len(audio) / rate + 1)])[0]

    def detect(self, samples: ArrayLike, rate: int, **options: Any) -> list[Event]:
        """The events in a whole recording, by onset, as `kcat decode --continuous` finds them."""
        listener = self.listen(rate, **options)
        events = listener.push(samples) + listener.flush()
        return sorted(events, key=lambda event: (event.onset, event.label))

    def listen(self, rate: int, **options: Any) -> "Listener":
        """Start on an endless stream. The options are the fields of `Decoding`."""
        return Listener(Decoder(self.model, Decoding(**options)), rate)


class Listener:
    """Run-on decoding of one stream, in constant memory."""

    def __init__(self, decoder: Decoder, rate: int) -> None:
        kernel.compiled()
        self._front, self._search = _front(decoder.model, rate), Search(decoder)
        self._classes, self._rate, self._heard = decoder.model.dictionary.classes, rate, 0

    def push(self, samples: ArrayLike) -> list[Event]:
        """Hear any number of samples. Returns the events that have now certainly ended."""
        audio = _as_audio(samples)
        self._heard += len(audio)
        frames = (frames for block in _blocks(audio) for frames in self._front.push(block))
        return [event for block in frames for event in self._search.push(block)]

    def flush(self) -> list[Event]:
        """End the stream. Returns the events that were still open."""
        events = [event for block in self._front.flush() for event in self._search.push(block)]
        return events + self._search.flush(self.time)

    @property
    def time(self) -> float:
        """Seconds heard so far."""
        return self._heard / self._rate

    @property
    def sounding(self) -> list[Onset]:
        """The events that have certainly begun, and have not yet been returned."""
        return self._search.onsets()

    @property
    def confidences(self) -> dict[str, float]:
        """How likely each class is in the latest step; empty before the first."""
        latest = self._search.posteriors
        return {} if latest is None else dict(zip(self._classes, latest.tolist(), strict=True))


def _front(model: Model, rate: int) -> Stream:
    if rate < 1:
        raise KcatError(f"the sample rate is {rate}; it must be positive")
    limits.check("the sample rate", rate, limits.SAMPLE_RATE)
    front_end = model.front_end
    return Chain(
        _Mono(front_end.channel), Resampler(rate, front_end.rate), catalogue.stream(front_end)
    )


class _Mono(Downmix):
    """Leaves a single channel as it is, whichever one the model was trained on."""

    def __init__(self, channel: int | None) -> None:
        super().__init__(channel, "the samples")

    def push(self, rows: Floats) -> Iterator[Floats]:
        return iter([rows]) if rows.ndim == 1 else super().push(rows)


def _as_audio(samples: ArrayLike) -> Floats:
    array = np.asarray(samples)
    if array.dtype.kind not in "fi" or array.dtype == np.int64:
        raise KcatError(f"samples must be floats, int16 or int32, not {array.dtype}")
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 0 < array.shape[1] <= 64):
        raise KcatError(f"samples must have shape (samples, channels), not {array.shape}")
    if array.dtype.kind == "i":
        return array.astype(np.float32) / -np.float32(np.iinfo(array.dtype).min)
    if not np.isfinite(array).all():
        raise KcatError("some samples are NaN or infinite")
    return array.astype(np.float32, copy=False)


def _blocks(audio: Floats, size: int = 1 << 20) -> Iterator[Floats]:
    return (audio[start : start + size] for start in range(0, len(audio), size))
