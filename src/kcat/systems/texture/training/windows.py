"""The user's sounds as the verifier will meet them: embedded windows of events in a stream."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints
from kcat.core.corpus import OTHERS
from kcat.data.example import FrameRange
from kcat.data.examples import Examples, seeded
from kcat.systems.texture.background import quantised
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.features import windows
from kcat.systems.texture.narrow import CONTEXT
from kcat.systems.texture.settings import MIXTURES, STEP, VERIFIER
from kcat.systems.texture.training import tones
from kcat.systems.texture.training.mixtures import Mixer, Mixture, events_in

_SETTINGS = replace(
    MIXTURES, pauses=(16, 48), snr=(12, 40), speed=0.1, shift=1.5, room=0.15, narrow=0, empty=0.0
)
"""Milder than for the detectors. A sound that is buried or bent is like much of the background, and
learning it costs the clear ones ten points of recall at the same false alarms."""
_PLAIN = replace(
    _SETTINGS,
    pauses=(16,),
    snr=(20, 35),
    speed=0,
    shift=0,
    equaliser=0,
    room=0,
    looped=0,
    cut=0,
)
"""The examples as they were recorded, over a quiet background. The forecasts are of these."""
_JOBS, _PLAIN_JOBS = 8, 3
_TRANSPOSED = 5
"""Mixtures in each job of a class that is a tone, at other pitches."""
_FAIR = 400
"""Frames. An event that a mixture's end cuts off is tested only if so much of it is heard."""
_AUDIBLE = 1.0
"""A window counts for an event if that somewhere in it has so many times the background's power."""
_PASSAGE = 1_000
"""Frames of `others` that are described at once, and held out together."""


class Windows(NamedTuple):
    """Each array has a row for each window."""

    vectors: Ints
    """Shape (windows, embedders, dimensions)."""
    events: Ints
    """A number for the event of which it is a window, if that is one to test on; or -1."""
    examples: Ints
    """The index of the event's example, or of the example of `others`; or -1."""
    present: Ints
    """The examples that sound in it, shape (windows, 2), with -1 for none."""
    checked: Bools
    """It is of a correction, just as that was heard."""


def windows_of_examples(examples: Examples, embedders: Sequence[Embedder], seed: int) -> Windows:
    """Windows of mixtures of the examples, and of their recorded background as it is."""
    filters, classes = embedders[0].filters, len(examples.dictionary.sounds)
    count = -(-int(np.clip(VERIFIER.mixtures * classes, *VERIFIER.mixture_range)) // _JOBS)
    passages = _passages(examples, seeded(seed, "passages"))
    corrections = _corrections(examples, seeded(seed, "corrections"))
    pitches = tones.pitches_of(examples, filters)

    def describe(job: int) -> Windows:
        rng, found = seeded(seed, f"verifier {job}"), []
        plain = job < _PLAIN_JOBS
        mixer = Mixer(examples, filters, STEP, rng, _PLAIN if plain else _SETTINGS)
        for _ in range(count):
            mixture = mixer.draw()
            spans = _labelled(mixture, rng, tested=plain)
            found.append(_embedded(mixture.power, spans, embedders))
        for label in pitches:
            own = examples.only(examples.by_variant[label])
            mixer = Mixer(own, filters, STEP, rng, replace(_SETTINGS, recorded=0, shift=0))
            for interval in rng.permutation(tones.wrong_intervals(label, pitches))[:_TRANSPOSED]:
                mixture = mixer.draw(transpose=interval)
                spans = _labelled(mixture, rng, tested=False)
                spans[:, 2:] = -1
                found.append(_embedded(mixture.power, spans, embedders))
        for example, frames in passages[job::_JOBS]:
            power = filters.event_power(examples.read(frames))
            likely = windows.likely_windows(power, STEP, starts=len(power) // 200 + 1)
            spans = np.array([(*span, -1, example, -1, -1) for span in likely])
            found.append(_embedded(power, spans, embedders))
        for example, frames in corrections[job::_JOBS]:
            found.append(_in_context(examples, example, frames, embedders))
        return _joined(found)

    return _joined(jobs.run(describe, range(_JOBS), "Placing the examples in streams"))


def _passages(examples: Examples, rng: np.random.Generator) -> list[tuple[int, FrameRange]]:
    """A sample of `others`, in which a short recording counts as much as a long one."""
    ranked = []
    for index, item in enumerate(examples.items):
        if item.variant == OTHERS and item.whole.length >= (4 * STEP if item.timed else 1):
            pieces = list(item.whole.pieces(_PASSAGE))
            ranks = rng.permutation(len(pieces)) + rng.random() + item.timed
            ranked += [(rank, index, piece) for rank, piece in zip(ranks, pieces, strict=True)]
    ranked.sort()
    frames = np.cumsum([piece.length for *_, piece in ranked])
    return [
        (index, piece)
        for _, index, piece in ranked[: np.searchsorted(frames, VERIFIER.background, "right")]
    ]


def _corrections(examples: Examples, rng: np.random.Generator) -> list[tuple[int, FrameRange]]:
    """The events that a person has accepted or rejected, or a sample of them."""
    pieces = [
        (index, piece)
        for index, item in enumerate(examples.items)
        if item.checked
        for event in events_in(item)
        for piece in event.pieces(_PASSAGE)
    ]
    return [pieces[at] for at in np.sort(rng.permutation(len(pieces))[: VERIFIER.corrections])]


def _in_context(
    examples: Examples, example: int, frames: FrameRange, embedders: Sequence[Embedder]
) -> Windows:
    """The windows in which the tracker looked at an event, after the audio that came before it."""
    recording, start, stop = frames
    first = max(0, start // STEP - CONTEXT) * STEP
    log_mel = examples.read(FrameRange(recording, first, stop + STEP))
    steps, begins = -(-len(log_mel) // STEP), (start - first) // STEP
    ends = max(begins + 1, round((stop - first) / STEP))
    spans = [(*span, -1, example, example, -1) for span in windows.windows_of(begins, ends, steps)]
    power = embedders[0].filters.event_power(log_mel)
    return _embedded(power, np.array(spans), embedders, checked=True)


def _labelled(mixture: Mixture, rng: np.random.Generator, *, tested: bool) -> Ints:
    """Windows of a mixture, each as its first step, the one after its last, and `Windows`' rest."""
    steps, events, rows = len(mixture.power) // STEP, mixture.events.clip(0, len(mixture.power)), []

    def present(start: int, stop: int) -> list[int]:
        """The events that fill half of the window, or lie half in it, and can be heard."""
        first, last = start * STEP, stop * STEP
        shared = np.minimum(events[:, 1], last) - np.maximum(events[:, 0], first)
        enough = 2 * shared >= np.minimum(events[:, 1] - events[:, 0], last - first).clip(1)
        heard = mixture.audible[:, first:last].max(axis=1, initial=0) >= _AUDIBLE
        return [int(at) for at in np.flatnonzero(enough & heard)]

    for at, (onset, offset, _) in enumerate(events.tolist()):
        fair = tested and (offset < len(mixture.power) or offset - onset >= _FAIR)
        number, example = at if fair else -1, mixture.events[at, 2]
        start = round(onset / STEP + rng.normal(0, 0.5))
        for span in windows.windows_of(max(0, start), round(offset / STEP), steps):
            if span[0] < span[1] and at in (inside := present(*span)):
                other = next((mixture.events[n, 2] for n in inside if n != at), -1)
                rows.append((*span, number, example, example, other))
    for _ in range(3):
        stop = int(rng.integers(4, steps))
        start, _ = windows.window_until(stop - int(rng.choice([3, 8, windows.LONGEST])), stop)
        if not ((events[:, 0] < stop * STEP) & (events[:, 1] > start * STEP)).any():
            rows.append((start, stop, -1, -1, -1, -1))
    return np.array(rows, int).reshape(-1, 6)


def _embedded(
    power: Floats, spans: Ints, embedders: Sequence[Embedder], *, checked: bool = False
) -> Windows:
    vectors = np.stack([quantised(embed(power, spans)) for embed in embedders], axis=1)
    return Windows(vectors, spans[:, 2], spans[:, 3], spans[:, 4:], np.full(len(spans), checked))


def _joined(parts: list[Windows]) -> Windows:
    """With the events of each part numbered on from those of the part before."""
    firsts = np.cumsum([0, *(part.events.max(initial=-1) + 1 for part in parts)])
    renumbered = (
        part._replace(events=np.where(part.events < 0, -1, part.events + first))
        for part, first in zip(parts, firsts, strict=False)
    )
    return Windows(*map(np.concatenate, zip(*renumbered, strict=True)))
