"""What a model finds, and how much of it is right, as its sensitivity rises."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.stream import Chain, through
from kcat.metrics.events import COLLAR, Count, count_events
from kcat.metrics.pairing import events_of
from kcat.model.base import Decoding, Model
from kcat.recognize.events import Decoder, Search
from kcat.recognize.feed import Feed, Take
from kcat.report.plots.canvas import colour, heading, percent_up, short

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


def draw_sensitivity(figure: Figure, name: str, counts: Floats) -> None:
    figure.set_size_inches(10, 5.2)
    heading(figure, f"{short(name, 60)} at each sensitivity")
    trade, merit = figure.subplots(1, 2)
    places, usual = range(len(SENSITIVITIES)), SENSITIVITIES.index(Decoding().sensitivity)
    sizes = np.linspace(2, 7, len(places)) ** 2
    for number, (unit, (hits, found, wanted)) in enumerate(_tallies(counts).items()):
        # With nothing found there is no precision, and so no point.
        precision = hits / np.where(found > 0, found, np.nan)
        recall = hits / np.where(wanted > 0, wanted, np.inf)
        harmonic = 2 * hits / np.where(found + wanted > 0, found + wanted, np.inf)
        best, shade = int(harmonic.argmax()), colour(number)
        label = f"{unit}: {harmonic[best]:.1%} at {SENSITIVITIES[best]:g}"
        trade.plot(recall, precision, color=shade, clip_on=False)
        merit.plot(places, harmonic, color=shade, clip_on=False, label=label)
        fills = ["white" if at == usual else shade for at in places]
        for axes, x, y in (trade, recall, precision), (merit, places, harmonic):
            axes.scatter(x, y, sizes, fills, edgecolors=shade, zorder=3, clip_on=False)
    percent_up(trade, "precision")
    trade.set(
        xlim=(0, 1),
        xlabel="recall",
        title="Dots grow with the sensitivity; the ring is the default",
    )
    trade.xaxis.set_major_formatter(PercentFormatter(1))
    trade.grid(axis="x")
    percent_up(merit, "harmonic mean of the two")
    merit.set_xticks(places, [f"{own:g}" for own in SENSITIVITIES])
    merit.set(xlabel="sensitivity")
    figure.legend(loc="outside lower center", ncols=3, title="The best of each")


def _tallies(counts: Floats) -> dict[str, tuple[Floats, ...]]:
    """Hits, hypotheses and references, in each unit that `score` counts."""
    n = counts.T
    time = n[Count.HIT_TIME]
    segments = Count.HIT_SEGMENTS, Count.HYPOTHESIS_SEGMENTS, Count.REFERENCE_SEGMENTS
    events = Count.HIT_EVENTS, Count.HYPOTHESIS_EVENTS, Count.REFERENCE_EVENTS
    return {
        "time (FOVERLAP)": (time, n[Count.HYPOTHESIS_TIME], time + n[Count.MISSED_TIME]),
        "segments (SEGMENT_F1)": tuple(n[at] for at in segments),
        "events (EVENT_F1)": tuple(n[at] for at in events),
    }
