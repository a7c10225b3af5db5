"""What a model finds, and how much of it is right, as its sensitivity rises."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcat.core.arrays import Floats
from kcat.metrics.events import Count
from kcat.report.plots.canvas import colour, heading, percent_up, short
from kcat.report.sweep import SENSITIVITIES
from kcat.systems.base import Decoding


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
    merit.set_xticks(places, [f"{value:g}" for value in SENSITIVITIES])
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
