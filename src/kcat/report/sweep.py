"""A model's event counts on labelled recordings, over the range of its sensitivity."""

from dataclasses import replace

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain, through
from kcat.metrics.events import COLLAR, count_events
from kcat.metrics.pairing import events_of
from kcat.model.base import Decoding, Model
from kcat.recognize.events import Decoder, Search
from kcat.recognize.feed import Feed, Take

SENSITIVITIES = 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98


def sweep(
    model: Model,
    feed: Feed,
    decoding: Decoding,
    *,
    collar: float = COLLAR,
    onset_only: bool = False,
) -> Floats:
    """Counts at each sensitivity, shape (sensitivities, counts). The audio is scored only once."""
    if not feed.corpus.labels:
        raise KcatError(f"{feed.corpus.origin}: the reference has no labels")
    decoders = [Decoder(model, replace(decoding, sensitivity=own)) for own in SENSITIVITIES]
    class_of = dict(zip(model.dictionary.variants, model.dictionary.labels, strict=True))

    def count(take: Take) -> Floats:
        searches: dict[Search, list[Event]] = {Search(decoder): [] for decoder in decoders}
        for scores in through(Chain(model.prepare(), model.scorer()), take.frames):
            for search, events in searches.items():
                events += search.advance(scores)
        truth = [
            replace(event, label=class_of.get(event.label, event.label))
            for event in events_of(take.recording, lambda: take.duration)
        ]
        found = (events + search.flush(take.duration) for search, events in searches.items())
        counts = (count_events(truth, own, collar=collar, onset_only=onset_only) for own in found)
        return np.array([own.total for own in counts])

    total: Floats = np.sum([counts for _, counts in feed.map(count, "Decoding")], axis=0)
    return total
