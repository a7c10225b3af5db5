"""A model's event counts on labelled recordings, over the range of its sensitivity."""

from dataclasses import replace

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.names import respellings
from kcat.core.stream import Chain, through
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.events import Decoder, Search
from kcat.metrics.events import COLLAR, count_events
from kcat.metrics.pairing import events_of
from kcat.systems.base import Decoding, Model

SENSITIVITIES = 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98


def sweep(
    model: Model,
    source: FeatureSource,
    decoding: Decoding,
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
) -> Floats:
    """Counts at each sensitivity, shape (sensitivities, counts). The audio is scored only once."""
    if not source.corpus.labels:
        raise KcatError(f"{source.corpus.origin}: the reference has no labels")
    decoders = [Decoder(model, replace(decoding, sensitivity=value)) for value in SENSITIVITIES]
    class_of = dict(zip(model.dictionary.variants, model.dictionary.labels, strict=True))
    known = respellings(source.corpus.labels, [*class_of, *model.dictionary.classes])
    class_of |= {label: model.dictionary.label_of(name) for label, name in known.items()}

    def count(given: RecordingFrames) -> Floats:
        searches: dict[Search, list[Event]] = {Search(decoder): [] for decoder in decoders}
        for scores in through(Chain(model.prepare(), model.scorer()), given.frames):
            for search, events in searches.items():
                events += search.advance(scores)
        truth = [
            replace(event, label=class_of.get(event.label, event.label))
            for event in events_of(given.recording, lambda: given.duration)
        ]
        found = (events + search.flush(given.duration) for search, events in searches.items())
        counts = (
            count_events(truth, events, collar=collar, onset_only=onset_only) for events in found
        )
        return np.array([counted.total for counted in counts])

    total: Floats = np.sum([counts for _, counts in source.map(count, "Decoding")], axis=0)
    return total
