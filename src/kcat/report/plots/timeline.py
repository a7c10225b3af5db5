"""One recording: its spectrogram, over a lane for each class."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MultipleLocator
from numpy.typing import ArrayLike

from kcat.report.plots.canvas import PALE, RULE, colour, heading, short
from kcat.report.plots.lanes import Mark, Timeline
from kcat.report.plots.spectrogram import COLOURS, hertz_ticks, spectrogram

_COLUMNS = 1600
_FAINT = 0.35
_TICKS = 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600


def draw_timeline(figure: Figure, timeline: Timeline) -> None:
    classes, start, end = timeline.classes, timeline.start, timeline.end
    crowded = len(classes) > 24
    lane = (0.2 if crowded else 0.3) + 0.05 * max(0, len(timeline.hypotheses) - 1)
    heights = [2.1, min(lane * len(classes), 60)] if classes else [3.0]
    figure.set_size_inches(12, sum(heights) + 1.3)
    heading(figure, short(timeline.audio.name, 80))
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]

    picture = spectrogram(timeline.audio, start, end, _COLUMNS)
    place = start, end, 0, 1
    panels[0].imshow(
        picture.brightness, COLOURS, vmin=0, vmax=1, origin="lower", aspect="auto", extent=place
    )
    ticks = hertz_ticks(picture.hertz)
    panels[0].set_yticks(list(ticks.values()), list(ticks))
    panels[0].spines[:].set_visible(False)
    if classes:
        panels[0].tick_params(axis="x", length=0, labelbottom=crowded)
        keys = _draw_lanes(panels[1], timeline)
        handles = [Patch(color=shade, alpha=alpha, linewidth=0) for _, shade, alpha in keys]
        names = [name for name, _, _ in keys]
        figure.legend(handles, names, loc="outside lower right", ncols=min(len(keys), 5))
    _time_axis(panels[-1], start, end)


def _draw_lanes(axes: Axes, timeline: Timeline) -> list[tuple[str, str, float]]:
    """Returns the legend. In its lane a hypothesis is a bar, on which its confidence stands."""
    classes, systems = timeline.classes, len(timeline.hypotheses)
    floors = {label: len(classes) - 0.92 - at for at, label in enumerate(classes)}
    tall = 0.84
    strip = min(0.22, 0.55 / max(systems, 1))
    ground = strip * systems
    room = tall - ground

    def bars(marks: list[Mark], rise: float, heights: ArrayLike, shade: str, alpha: float) -> None:
        corners = np.array([(mark.onset, floors[mark.label] + rise) for mark in marks])
        sizes = np.column_stack(
            np.broadcast_arrays([max(m.offset - m.onset, thinnest) for m in marks], heights)
        )
        boxes = corners.reshape(-1, 1, 2) + sizes[:, None] * [(0, 0), (1, 0), (1, 1), (0, 1)]
        axes.add_collection(PolyCollection(list(boxes), color=shade, alpha=alpha, linewidth=0))

    thinnest = 2.5 * (timeline.end - timeline.start) / _COLUMNS  # so that a click shows in an hour
    keys = [("reference", PALE, 1.0)] if timeline.reference else []
    bars(timeline.reference, 0, tall, PALE, 1)
    for number, (system, marks) in enumerate(timeline.hypotheses.items()):
        bars(marks, ground - strip * (number + 1), strip, colour(number), 1)
        keys.append((short(system), colour(number), 1))

    if timeline.probabilities:
        for label in sorted(floors.keys() & timeline.probabilities.keys()):
            curve, floor = timeline.probabilities[label], floors[label] + ground
            edges = np.linspace(timeline.start, timeline.end, len(curve) + 1)
            top = floor + room * curve
            axes.stairs(top, edges, baseline=floor, fill=True, color=colour(0), alpha=_FAINT)
        keys.append(("probability, 0 to 1", colour(0), _FAINT))
    elif rated := [m for m in next(iter(timeline.hypotheses.values()), []) if m.confidence]:
        heights = room * np.array([mark.confidence for mark in rated]).clip(0, 1)
        bars(rated, ground, heights, colour(0), _FAINT)
        keys.append(("confidence, 0 to 1", colour(0), _FAINT))

    axes.set_yticks([floor + tall / 2 for floor in floors.values()], map(short, classes))
    axes.hlines(range(1, len(classes)), timeline.start, timeline.end, RULE, linewidth=0.6)
    axes.set_ylim(0, len(classes))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return keys


def _time_axis(axes: Axes, start: float, end: float) -> None:
    """Ticks on round times, as a clock shows them once a recording passes two minutes."""
    least = (end - start) / 13
    step = next((tick for tick in _TICKS if tick >= least), 1800 * np.ceil(least / 1800))

    def clock(seconds: float, _: int) -> str:
        minutes, rest = divmod(round(seconds), 60)
        hours = f"{minutes // 60}:{minutes % 60:02}" if end > 3600 else minutes
        return f"{hours}:{rest:02}"

    axes.set_xlim(start, end)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    if end > 120 and step >= 1:
        axes.xaxis.set_major_formatter(FuncFormatter(clock))
    else:
        axes.xaxis.set_major_formatter("{x:.10g} s")
