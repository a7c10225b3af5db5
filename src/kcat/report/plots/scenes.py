"""The two figures of Peltonen et al.: recognition rate by feature, and by test length."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kcat.core.errors import KcatError
from kcat.report.plots.canvas import INK, MUTED, colour, heading, percent_up, short
from kcat.report.results import ClipResult

_RATE = "recognition rate, mean over classes"


def draw_bars(figure: Figure, results: Sequence[ClipResult]) -> None:
    """A group for each feature of systems named CLASSIFIER-FEATURE. Any other stands alone."""
    groups: dict[str, dict[str, float]] = {}
    for result in results:
        classifier, _, feature = result.system.partition("-")
        groups.setdefault(feature or classifier, {})[classifier if feature else ""] = _rate(result)
    classifiers = list(dict.fromkeys(name for rates in groups.values() for name in rates if name))
    widest = max(map(len, groups.values()))
    figure.set_size_inches(max(6, 1.6 + len(groups) * (0.28 * widest + 0.16)), 4.6)
    heading(figure, "Recognition rate by feature")

    axes, width, bars = figure.subplots(), 0.8 / widest, {}
    for at, rates in enumerate(groups.values()):
        order = [name for name in (*classifiers, "") if name in rates]
        for place, name in enumerate(order):
            shade = colour(classifiers.index(name)) if name else MUTED
            centre = at + (place - (len(rates) - 1) / 2) * width
            bars[name] = axes.bar(centre, rates[name], 0.92 * width, color=shade)
            axes.bar_label(bars[name], [f"{100 * rates[name]:.0f}"], padding=2, size=8)
    names = [short(name) for name in groups]
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.6, len(names) - 0.4)
    _finish(figure, axes, {name: bars[name] for name in classifiers}, results[0])


def draw_lengths(figure: Figure, results: Sequence[ClipResult]) -> None:
    """A curve for each system, from results named SYSTEM@SECONDS."""
    curves: dict[str, dict[float, float]] = {}
    for result in results:
        system, seconds = _system_and_seconds(result.system)
        curves.setdefault(system, {})[seconds] = _rate(result)
    figure.set_size_inches(8, 4.6)
    heading(figure, "Recognition rate by length of the test")

    axes, lines = figure.subplots(), {}
    for number, ((system, rates), marker) in enumerate(zip(curves.items(), cycle("osD^v"))):
        points = zip(*sorted(rates.items()), strict=True)
        [lines[system]] = axes.plot(*points, marker=marker, color=colour(number), clip_on=False)
    lengths = sorted({seconds for rates in curves.values() for seconds in rates})
    axes.set(xscale="log", xlabel="seconds heard")
    axes.set_xticks(lengths, [f"{seconds:g}" for seconds in lengths])
    axes.minorticks_off()
    _finish(figure, axes, lines, results[0])


def _rate(result: ClipResult) -> float:
    return 1 - result.counts.measures["ERR"]


def _system_and_seconds(name: str) -> tuple[str, float]:
    system, _, length = name.rpartition("@")
    try:
        seconds = float(length)
    except ValueError:
        seconds = math.nan
    if not (system and 0 < seconds < math.inf):
        raise KcatError(f"name each hypothesis SYSTEM@SECONDS, like 'gmm-mfcc@30', not '{name}'")
    return system, seconds


def _finish(figure: Figure, axes: Axes, keys: dict[str, Any], result: ClipResult) -> None:
    classes = sum(counts.references > 0 for counts in result.counts.classes.values())
    chance = axes.axhline(1 / classes, color=INK, linestyle=(0, (4, 3)), linewidth=1)
    percent_up(axes, _RATE)
    names = [*map(short, keys), f"guessing, 1 in {classes}"]
    figure.legend([*keys.values(), chance], names, loc="outside right center")
