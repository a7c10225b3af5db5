"""Audio that a Python program holds in arrays, in place of files."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.corpus import Corpus, Event, Recording, Span
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.stream import through
from kcat.data.source import FeatureSource
from kcat.io.check import fit_spans
from kcat.io.labels.spelling import tidy
from kcat.io.samples import as_rate, as_samples, blocks_of, to_front_end
from kcat.io.source import spelled_alike


class Clip(NamedTuple):
    """Audio to train on, with the label of all of it or else the events in it."""

    samples: ArrayLike
    rate: int
    label: str | Sequence[Event]
    group: str | None = None
    """Clips that were cut from one recording share a group, and are held out together."""


def source_of_clips(clips: Iterable[Any], front_end: FrontEnd) -> FeatureSource:
    """Each item is a `Clip`, or a tuple of its fields."""
    audio: dict[str, tuple[Floats, int]] = {}
    durations: dict[str, float] = {}
    spans: list[Span] = []
    for number, item in enumerate(clips):
        name, origin = f"{number:06}", f"clip {number}"
        try:
            if not isinstance(item, tuple | list) or len(item) not in (3, 4):
                raise KcatError("it must be (samples, rate, label), and perhaps a group")
            clip = Clip(*item)
            audio[name] = samples, rate = as_samples(clip.samples), as_rate(clip.rate)
            if not len(samples):
                raise KcatError("it holds no audio")
            labelled = _spans(clip, name, origin)
        except KcatError as error:
            raise KcatError(f"{origin}: {error}") from None
        durations[name] = len(samples) / rate
        spans += fit_spans(Recording(origin, Path(), labelled, name), durations[name]).spans
    if not spans:
        raise KcatError("there are no clips to train on")
    timed = any(span.times or not span.label for span in spans)
    corpus = Corpus(tuple(spelled_alike(spans)), "the clips", timed)
    limits.check("the number of classes", len(corpus.labels), limits.CLASSES)

    def read(recording: Recording, front_end: FrontEnd) -> Iterator[Floats]:
        samples, rate = audio[recording.name]
        return through(to_front_end(rate, front_end), blocks_of(samples))

    rates = {name: rate for name, (_, rate) in audio.items()}
    return FeatureSource(
        corpus, front_end, durations, listed=corpus.labels, audio=read, rates=rates
    )


def _spans(clip: Clip, name: str, origin: str) -> tuple[Span, ...]:
    path, group = Path("clips", name).absolute(), None if clip.group is None else str(clip.group)

    def span(label: object, *times: float) -> Span:
        if not (isinstance(label, str) and tidy(label)):
            raise KcatError(f"a label must be a name, not {label!r}")
        if times and not (all(isinstance(t, Real) for t in times) and 0 <= times[0] < times[1]):
            raise KcatError(f"'{label}' cannot last from {times[0]!r} to {times[1]!r} s")
        onset, offset = map(float, times) if times else (None, None)
        return Span(name, path, str(label), onset, offset, group, origin=origin)

    if not isinstance(clip.label, list | tuple):
        return (span(clip.label),)
    if not all(isinstance(event, Event) for event in clip.label):
        raise KcatError("a list of labels must hold kcat.Event(onset, offset, label)")
    events = tuple(span(event.label, event.onset, event.offset) for event in clip.label)
    return events or (Span(name, path, group=group, origin=origin),)
