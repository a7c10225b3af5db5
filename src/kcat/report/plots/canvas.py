"""The look that all figures share, and how one becomes a file."""

import logging
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kcat.core.errors import KcatError
from kcat.io.atomic import replacing
from kcat.report.table import visible

log = logging.getLogger(__name__)

INK, MUTED, PALE, RULE = "#1c2430", "#5d6877", "#cfd5dd", "#e8ebef"
_AMBER = "#fdf0c9"
_COLOURS = "#0f6db3", "#d9600f", "#0a9470", "#b8579a", "#c99700", "#56a8dc", "#6b4fb0", "#5d6877"
"""After Okabe and Ito, so that they stay apart in colour blindness."""

_UNDATED: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a label with dollar signs is text too
    "text.color": INK,
    "font.size": 9,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": PALE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": PALE,
    "ytick.color": PALE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "savefig.dpi": 150,
    "savefig.bbox": "tight",
    "svg.fonttype": "none",
    "svg.hashsalt": "kcat",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


class Canvas(Figure):
    cautions: Sequence[str] = ()
    """Sentences for the banner, below the user's note."""


@contextmanager
def drawing(path: Path, note: str = "") -> Iterator[Canvas]:
    """A blank figure, which is saved in the format that the suffix names if the block ends well."""
    suffix = path.suffix.lower()
    if suffix not in _UNDATED:
        raise KcatError(f"{path}: cannot write it: its name must end in {', '.join(_UNDATED)}")
    with style.context(["default", _STYLE]):
        figure = Canvas(layout="constrained")
        yield figure
        if lines := [*note.splitlines(), *figure.cautions]:
            # Above the figure, which grows to hold it as it is saved.
            width = figure.get_figwidth()
            text = "\n".join(textwrap.fill(visible(line), int(11 * width)) for line in lines)
            box = {"facecolor": _AMBER, "linewidth": 0, "pad": 5}
            figure.text(0.17 / width, 1.005, text, va="bottom", weight="bold", bbox=box)
        with replacing(path) as partial, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            figure.savefig(partial, format=suffix[1:], metadata=_UNDATED[suffix])
    if suffix != ".svg" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("%s: the font lacks some letters; an SVG would use the viewer's fonts", path)


def heading(figure: Figure, title: str) -> None:
    figure.suptitle(visible(title), x=0.1 / figure.get_figwidth(), ha="left")


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def short(name: str, most: int = 32) -> str:
    """A user's name, fit for an axis. Its middle goes, as names often differ only at one end."""
    text = visible(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def percent_up(axes: Axes, label: str) -> None:
    """Make the vertical axis run from 0 to 100%."""
    axes.set(ylim=(0, 1), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
