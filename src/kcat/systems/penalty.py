"""Fitting the insertion penalty of a model that scores each frame, on its training data."""

import logging

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.stream import whole
from kcat.data.example import FrameRange
from kcat.data.examples import Examples, seeded
from kcat.decode.events import Decoder, Search
from kcat.metrics.events import count_events
from kcat.systems.base import Decoding, Model

log = logging.getLogger(__name__)

_PENALTIES = 2.0 ** np.arange(1, 13)
_SCORES = 4_000_000
"""Frames × states of the trial recording."""
_SECONDS = 30.0
"""The most that the trial takes of one example."""
_SLACK = 0.01
"""Penalties whose merit is this close to the best do equally well."""


def fit_penalty(model: Model, examples: Examples, states: int, seed: int) -> float:
    """Decode training examples, put end to end, with each of a range of penalties.

    Sounds that a model has not heard flicker more between classes than these do, so of the
    penalties that do about equally well, the highest wins. The more `states` the model has, the
    shorter the trial.
    """
    scores, reference = _trial(model, examples, _SCORES // states, seed)
    posteriors, duration = model.posteriors(scores), len(scores) * model.front_end.period
    collar = min(0.2, 0.25 * float(np.median([e.offset - e.onset for e in reference])))

    def merit(penalty: float) -> float:
        search = Search(Decoder(model, Decoding(penalty=penalty)))
        found = search.advance(scores, posteriors) + search.flush(duration)
        counts = count_events(reference, found, collar=collar)
        return (counts.foverlap + counts.event_f1) / 2

    merits = np.array([merit(penalty) for penalty in _PENALTIES])
    penalty = float(_PENALTIES[merits >= merits.max() - _SLACK].max())
    log.info("Insertion penalty: %g", penalty)
    return penalty


def _trial(model: Model, examples: Examples, most: int, seed: int) -> tuple[Floats, list[Event]]:
    """The scores of about `most` frames of examples, and the true events in them.

    Recordings come in random order, and the examples of each in the order of time.
    """
    period = model.front_end.period
    used = sorted({item.whole.recording for item in examples.items})  # the archive may have more
    rank = dict(zip(used, seeded(seed, "penalty").permutation(len(used)), strict=True))
    items = sorted(examples.items, key=lambda item: (rank[item.whole.recording], item.whole.start))
    blocks: list[Floats] = []
    reference, position = [], 0
    for item in items:
        if position > most:
            break
        # A clip comes with its silence, and counts as one event from its first sound to its last.
        spans = item.parts if item.timed else [item.whole]
        for span in spans:
            first, last = (span, span) if item.timed else (item.parts[0], item.parts[-1])
            reach = round(_SECONDS / period)
            start = max(span.start, first.start - reach // 10)
            heard = FrameRange(span.recording, start, min(span.stop, start + reach))
            onset, offset = first.start - start, min(last.stop, heard.stop) - start
            label = model.dictionary.label_of(item.variant)
            reference.append(
                Event((position + onset) * period, (position + offset) * period, label)
            )
            blocks.append(whole(model.scorer(), examples.read(heard)))
            position += heard.length
        for joint in item.pauses if item.timed else ():
            blocks.append(whole(model.scorer(), examples.read(joint)))
            position += joint.length
    return np.concatenate(blocks), reference
