"""A model's event counts on labelled recordings, over the range of its sensitivity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Event
from kcat.core.errors import KcatError
from kcat.core.names import respellings
from kcat.core.stream import Chain, through
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.events import Decoder, Search
from kcat.metrics.events import COLLAR, Count, EventCounts, count_events
from kcat.metrics.pairing import events_of
from kcat.metrics.unjudged import judged_seconds
from kcat.systems.base import Decoding, Model

SENSITIVITIES = 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98


class Sweep(NamedTuple):
    """Each array has a row for each of `SENSITIVITIES`. All but `counts` have a column a class."""

    classes: Sequence[str]
    hours: float
    counts: Floats
    """What `kcat score` counts, for all classes together."""
    events: Floats
    """In the reference."""
    misses: Floats
    """Those that no detection of their class overlaps."""
    false_alarms: Floats
    """Detections that overlap no event of their class."""


def sweep(
    model: Model,
    source: FeatureSource,
    decoding: Decoding,
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
) -> Sweep:
    """The audio is scored only once."""
    if not source.corpus.labels:
        raise KcatError(f"{source.corpus.origin}: the reference has no labels")
    source = source.at_rates(model.objection_to_rate)
    decoders = [Decoder(model, replace(decoding, sensitivity=value)) for value in SENSITIVITIES]
    classes = [label for label in model.dictionary.classes if label != OTHERS]
    class_of = dict(zip(model.dictionary.variants, model.dictionary.labels, strict=True))
    known = respellings(source.corpus.labels, [*class_of, *model.dictionary.classes])
    class_of |= {label: model.dictionary.label_of(name) for label, name in known.items()}

    def by_class(counts: Sequence[EventCounts], which: Count) -> Floats:
        none = EventCounts()
        return np.array([[n.classes.get(label, none)[which] for label in classes] for n in counts])

    def count(given: RecordingFrames) -> tuple[Floats, ...]:
        truth = [
            replace(event, label=class_of.get(event.label, event.label))
            for event in events_of(given.recording, lambda: given.duration)
        ]
        found = _events_of_each(decoders, given)
        counts = [count_events(truth, f, collar=collar, onset_only=onset_only) for f in found]
        return (
            judged_seconds([truth], [given.duration])[0] / 3600,
            np.array([counted.total for counted in counts]),
            by_class(counts, Count.REFERENCE_EVENTS),
            by_class(counts, Count.MISSED_EVENTS),
            by_class(counts, Count.FALSE_ALARMS),
        )

    counted = (arrays for _, arrays in source.map(count, "Decoding"))
    hours, *totals = (np.sum(arrays, axis=0) for arrays in zip(*counted, strict=True))
    return Sweep(classes, float(hours), *totals)


def _events_of_each(decoders: Sequence[Decoder], given: RecordingFrames) -> list[list[Event]]:
    """What decoders of one model find in a recording. The most sensitive comes last."""
    if decoders[-1].min_confidences:  # the others find some of its events, and no further ones
        search = Search(decoders[-1])
        found = [event for block in given.read() for event in search.push(block)]
        found += search.flush(given.duration)
        return [
            [event for event in found if event.confidence >= decoder.min_confidences[event.label]]
            for decoder in decoders
        ]
    model = decoders[0].model
    searches: dict[Search, list[Event]] = {Search(decoder): [] for decoder in decoders}
    for scores in through(Chain(model.prepare(), model.scorer()), given.read()):
        for search, events in searches.items():
            events += search.advance(scores)
    return [events + search.flush(given.duration) for search, events in searches.items()]
