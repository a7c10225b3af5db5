"""One recording: its spectrogram, over a lane for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MultipleLocator
from numpy.typing import ArrayLike

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Corpus, Recording, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.names import NameIndex
from kcat.io.archive import SCORES, Archive
from kcat.io.audio import probe
from kcat.io.source import read_source
from kcat.report.evaluate import system_names
from kcat.report.plots.canvas import PALE, RULE, colour, heading, short
from kcat.report.plots.spectrogram import COLOURS, between, hertz_ticks, pooled, spectrogram

_COLUMNS = 1600
_FAINT = 0.35
_TICKS = 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600


class Mark(NamedTuple):
    onset: float
    offset: float
    label: str
    confidence: float | None


@dataclass(frozen=True)
class Timeline:
    """What is known of a recording from `start` to `end`, in seconds."""

    audio: Path
    start: float
    end: float
    reference: list[Mark]
    hypotheses: dict[str, list[Mark]]
    probabilities: dict[str, Floats]
    """Of each class, in even steps from start to end."""

    @classmethod
    def read(
        cls,
        audio: Path,
        *,
        reference: Path | None = None,
        hypotheses: Sequence[Path] = (),
        scores: Path | None = None,
        dictionary: Dictionary | None = None,
        start: float = 0.0,
        end: float | None = None,
    ) -> "Timeline":
        """With no `reference`, any labels that lie beside the audio serve."""
        duration = probe(audio).duration
        stop = duration if end is None else min(end, duration)
        if not 0 <= start <= stop - 0.001:
            raise KcatError(f"{audio}: nothing lies between {start:g} and {stop:g} s")

        def marks(path: Path) -> list[Mark]:
            corpus = read_source(path)
            spans = _recording(dictionary.merge(corpus) if dictionary else corpus, audio).spans
            return [m for m in marks_of(spans, duration) if m.offset >= start and m.onset <= stop]

        systems = system_names(hypotheses) if hypotheses else []
        found = dict(zip(systems, map(marks, hypotheses), strict=True))
        curves = _probabilities(Archive(scores, SCORES), audio, start, stop) if scores else {}
        return cls(audio, start, stop, marks(reference or audio), found, curves)

    @property
    def classes(self) -> list[str]:
        """Those with an event to show, or else those that the model knows."""
        tracks = self.reference, *self.hypotheses.values()
        labels = {mark.label for track in tracks for mark in track}
        return sorted(labels or set(self.probabilities) - {OTHERS})


def marks_of(spans: Sequence[Span], duration: float) -> list[Mark]:
    """The labelled spans but for background. One with no times covers the recording."""
    return [
        Mark(*(span.times or (0.0, duration)), span.label, span.confidence)
        for span in spans
        if span.label and span.label != OTHERS
    ]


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


def _recording(corpus: Corpus, audio: Path) -> Recording:
    """The one that is this file, or else the one whose name ends its path."""
    by_name, file = {own.name: own for own in corpus.recordings}, audio.resolve()
    name = next((own.name for own in corpus.recordings if own.path.resolve() == file), None)
    name = name or NameIndex(by_name, corpus.origin).find(str(audio.absolute()))
    if name is None:
        raise KcatError(f"{corpus.origin}: it does not name {audio}")
    return by_name[name]


def _probabilities(archive: Archive, audio: Path, start: float, end: float) -> dict[str, Floats]:
    index = archive.find(_recording(archive.corpus, audio))
    first, last = (round(time / archive.period) for time in (start, end))
    first = min(first, int(archive.lengths[index]) - 1)
    rows = int(np.clip(last, first + 1, archive.lengths[index])) - first
    columns = min(rows, _COLUMNS // 2)
    sums = pooled(between(archive.blocks(index), first, first + rows), rows, columns, np.add)
    means = sums.T / np.bincount(np.arange(rows) * columns // rows)
    return dict(zip(archive.classes, means, strict=True))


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
