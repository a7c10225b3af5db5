"""What a system has learned to look for: ICA and LDA filters, and those of texture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kcat.core.errors import KcatError
from kcat.features.transform import FilterImages
from kcat.report.plots.canvas import heading, short
from kcat.report.plots.spectrogram import hertz_ticks
from kcat.systems.registry import load_learned

_WIDTH = 11.0
_FILLED = 0.88
"""The share of its place that a tile takes, each way."""


def banks_of(path: Path) -> list[FilterImages]:
    """The filters in a file of their own, or in a model."""
    if banks := load_learned(path).filter_images():
        return banks
    raise KcatError(f"{path}: this model has no learned filters; those with ICA, LDA or texture do")


def draw_filters(figure: Figure, name: str, banks: list[FilterImages]) -> None:
    shapes = [_grid(bank) for bank in banks]
    heights = [height for _, _, height in shapes]
    figure.set_size_inches(_WIDTH, sum(heights) + 0.55 * len(banks) + 0.9)
    heading(figure, f"The filters of {short(name, 60)}")
    panels = figure.subplots(len(banks), squeeze=False, height_ratios=heights)[:, 0]
    for axes, bank, (rows, columns, _) in zip(panels, banks, shapes, strict=True):
        _draw_bank(axes, bank, rows, columns)
    panels[-1].set_xlabel(
        "In each filter time runs to the right. Red weights are positive and blue ones negative, "
        "scaled to the filter's largest.",
        loc="left",
        labelpad=10,
    )


def _grid(bank: FilterImages) -> tuple[int, int, float]:
    """Rows, columns and inches of height. A few filters stand tall in one row, as in the thesis."""
    count = len(bank.filters)
    if count <= 40:
        return 1, count, 1.9
    rows = -(-count // 32)
    return rows, 32, rows * _WIDTH / 32 * 1.25


def _draw_bank(axes: Axes, bank: FilterImages, rows: int, columns: int) -> None:
    for number, weights in enumerate(bank.filters):
        row, left = divmod(number, columns)
        bottom, reach = rows - 1 - row, float(np.abs(weights).max()) or 1.0
        axes.imshow(
            weights / reach,
            "RdBu_r",
            vmin=-1,
            vmax=1,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            extent=(left, left + _FILLED, bottom, bottom + _FILLED),
        )
    axes.set(xlim=(0, columns - 1 + _FILLED), ylim=(0, rows - 1 + _FILLED), xticks=[], yticks=[])
    axes.set_title(bank.title)
    axes.spines[:].set_visible(False)
    axes.tick_params(axis="x", length=0)
    if rows == 1:
        axes.set_xticks(np.arange(columns) + _FILLED / 2, [str(at + 1) for at in range(columns)])
        if bank.hertz is not None:
            ticks = hertz_ticks(bank.hertz)
            axes.set_yticks([_FILLED * height for height in ticks.values()], list(ticks))
