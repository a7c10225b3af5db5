"""What a model misses, and how often it raises a false alarm, as its sensitivity rises."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from kcat.core.arrays import Floats
from kcat.metrics.events import MEASURES
from kcat.report.plots.canvas import INK, MUTED, colour, heading, percent_up, short
from kcat.report.sweep import SENSITIVITIES, Sweep
from kcat.systems.base import Decoding

_USUAL = SENSITIVITIES.index(Decoding().sensitivity)
_COLUMNS, _PANELS = 5, 60
_APART = 0.25
"""The fewest inches between two dots that both show their sensitivity."""


def draw_sensitivity(figure: Figure, name: str, swept: Sweep) -> None:
    """All classes together, and under them a panel for each of those with the most events."""
    events, rates = swept.events[0], swept.false_alarms / swept.hours
    shown = sorted(np.argsort(-events, kind="stable")[:_PANELS]) if len(events) > 1 else []
    rows = math.ceil(len(shown) / _COLUMNS)
    figure.set_size_inches(11, 4.2 + 2.1 * rows)
    heading(figure, f"{short(name, 60)} at each sensitivity, in {60 * swept.hours:.1f} minutes")
    grid = figure.add_gridspec(1 + rows, 1, height_ratios=[1.9] + [1] * rows)
    top = grid[0].subgridspec(1, 2)
    together, merit = figure.add_subplot(top[0]), figure.add_subplot(top[1])
    title = "All classes together" if shown else short(swept.classes[0])
    _scale(together, swept.hours, rates.sum(axis=1).max())
    _trade(together, title, rates.sum(axis=1), swept.misses.sum(axis=1), events.sum())
    together.set_xlabel("false alarms an hour; dots are sensitivities, and the ring is the default")
    together.set_ylabel("missed")
    _merit(merit, swept.counts)
    for row in range(rows):
        cells = grid[1 + row].subgridspec(1, min(_COLUMNS, len(shown)))
        for column, at in enumerate(shown[row * _COLUMNS :][:_COLUMNS]):
            axes = figure.add_subplot(cells[column])
            _scale(axes, swept.hours, rates.max())
            _trade(
                axes, short(swept.classes[at], 16), rates[:, at], swept.misses[:, at], events[at]
            )
            axes.set_ylabel("" if column else "missed")
            axes.tick_params(labelleft=not column)
            if row * _COLUMNS + column >= len(shown) - _COLUMNS:
                axes.set_xlabel("false alarms an hour")
    if len(events) > _PANELS:
        figure.supxlabel(f"The {_PANELS} classes of {len(events)} that have the most events")


def _scale(axes: Axes, hours: float, most: float) -> None:
    """Logarithmic from below the rate of a single false alarm, and linear from there to 0."""
    least = 10.0 ** math.floor(math.log10(1 / hours))
    axes.set_xscale("symlog", linthresh=least, linscale=0.6)
    axes.set_xlim(0, max(1.5 * most, 10 * least))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.grid(axis="x")
    axes.set_yticks(np.linspace(0, 1, 6))
    percent_up(axes, "")


def _trade(axes: Axes, name: str, rates: Floats, misses: Floats, events: float) -> None:
    axes.set_title(f"{name}, {events:.0f} event{'s' * (round(events) != 1)}", pad=14)
    if not events:
        text = f"nothing to miss;\n{rates[_USUAL]:.1f} false alarms an hour\nby default"
        axes.text(0.5, 0.5, text, color=MUTED, ha="center", va="center", transform=axes.transAxes)
        return
    points = np.column_stack([rates, misses / events])
    axes.plot(*points.T, "o-", color=colour(0), markersize=3, clip_on=False)
    ring = {"markersize": 8, "markerfacecolor": "none", "markeredgewidth": 1.5}
    axes.plot(*points[_USUAL], "o", color=colour(1), clip_on=False, **ring)  # type: ignore[arg-type]
    inches = np.array(axes.bbox.size) / axes.figure.dpi
    places, named = inches * (axes.transScale + axes.transLimits).transform(points), list[int]()
    for at in sorted(range(len(points)), key=lambda at: abs(at - _USUAL)):
        if all(math.dist(places[at], places[other]) > _APART for other in named):
            named.append(at)
            axes.annotate(
                f"{SENSITIVITIES[at]:g}",
                tuple(points[at]),
                (4, 4),
                textcoords="offset points",
                fontsize=7.5,
                color=INK if at == _USUAL else MUTED,
                in_layout=False,
            )


def _merit(axes: Axes, counts: Floats) -> None:
    for number, name in enumerate(("FOVERLAP", "SEGMENT_F1", "EVENT_F1"), 2):
        scores = MEASURES[name](counts)
        label = f"{name}: {scores.max():.1%} at {SENSITIVITIES[scores.argmax()]:g}"
        axes.plot(scores, "o-", color=colour(number), markersize=3, clip_on=False, label=label)
    axes.axvline(_USUAL, color=colour(1), linewidth=0.8, zorder=1)
    percent_up(axes, "")
    axes.set_xticks(range(len(SENSITIVITIES)), [f"{value:g}" for value in SENSITIVITIES])
    axes.set_xlabel("sensitivity")
    axes.set_title("Scores, and the best of each", pad=14)
    axes.legend()
