"""The confusion matrix of one system."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcat.report.plots.canvas import INK, RULE, heading, short
from kcat.report.results import ClipResult

_CELL, _LARGEST = 0.36, 22.0
"""Inches: a roomy cell, and the side of the largest matrix."""


def draw_confusion(figure: Figure, result: ClipResult, *, percent: bool = False) -> None:
    """Right answers are blue and mistakes orange, each as deep as its share of the row."""
    labels = list(result.counts.classes)
    size, index = len(labels), {label: at for at, label in enumerate(labels)}
    counts = np.zeros((size, size))
    for (label, answer), count in result.counts.confusions.items():
        counts[index[label], index[answer]] = count
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)

    side = min(max(3.2, min(_CELL * size, 7.2), 0.2 * size), _LARGEST)
    cell = 72 * side / size
    points = min(9.0, cell / 2)
    named = range(0, size, -(-size // 150))  # beyond that many, names would overlap
    names = [short(labels[at]) for at in named]
    margin = 0.07 * max(map(len, names))
    figure.set_size_inches(max(side + margin + 1.7, 6), side + 0.75 * margin + 1.1)
    figure.set_layout_engine("compressed")
    accuracy = result.counts.measures["ACC"]
    heading(figure, f"{short(result.system)}: {accuracy:.1%} of {len(result.clips):,} clips right")

    axes, diagonal = figure.subplots(), np.eye(size, dtype=bool)
    for cells, colours, meaning, bottom in (
        (diagonal, "Blues", "right", 0.54),
        (~diagonal, "Oranges", "mistaken", 0.0),
    ):
        shown = np.where(cells & (counts > 0), shares, np.nan)
        image = axes.imshow(shown, colours, vmin=-0.15, vmax=1.1, interpolation="nearest")
        slot = axes.inset_axes((1 + 0.15 / side, bottom, 0.11 / side, 0.46))
        bar = figure.colorbar(image, slot, format=PercentFormatter(1), ticks=[0, 0.5, 1])
        bar.set_label(f"{meaning}, as a share of the row" if side > 6 else meaning)
        slot.set_ylim(0, 1)
        slot.spines[:].set_visible(False)
    if points >= 5:
        for row, column in np.argwhere(counts):
            value = 100 * shares[row, column] if percent else counts[row, column]
            text, ink = f"{value:.0f}", "white" if shares[row, column] > 0.6 else INK
            fitting = min(points, 1.3 * cell / len(text))
            axes.text(column, row, text, ha="center", va="center", size=fitting, color=ink)
        borders = np.arange(size + 1) - 0.5
        axes.hlines(borders, -0.5, size - 0.5, RULE, linewidth=0.5)
        axes.vlines(borders, -0.5, size - 0.5, RULE, linewidth=0.5)
    axes.set_xticks(named, names, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(named, names)
    axes.tick_params(length=0, labelsize=min(9, max(6, 1.1 * points)))
    axes.spines[:].set_visible(False)
    axes.set(xlabel="taken for", ylabel="labelled")
