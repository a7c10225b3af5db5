"""From a stream of log-mel frames to segments, by any of the methods, in constant memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from kcat.core.arrays import Floats, joined, runs
from kcat.core.errors import KcatError, unknown
from kcat.core.stream import Windowed, through
from kcat.segment import change, energy
from kcat.segment.bands import decibels, heard

_THRESHOLDS = {"energy": energy.THRESHOLD, "kl": change.DISTANCE, "bic": change.PENALTY}
_DETECTORS = {"kl": change.kl_changes, "bic": change.bic_changes}

_STEP = 60.0
"""Seconds that are settled at once, in the light of as many before and after."""
_SCALE, _LONGEST_SCALE = 1.0, 5.0
"""The scale where nothing rises above the background, and the most that is ever measured."""
_GAP, _DURATION = 0.12, 0.4
"""The shortest pause and the shortest sound, as shares of the scale."""
_BRIEF = 0.04
"""A sound of so many seconds counts at any scale: a knock between two appliances, say."""
_SILENT = 0.1
"""Where this share of the time is digital silence, that is the background of steady sounds."""
_OUTSIDE, _INSIDE, _START = range(3)
"""What a frame is to the segments."""


@dataclass(frozen=True)
class Segmenter:
    """Times are in seconds. What is None follows from the method and the recording."""

    method: str = "energy"
    threshold: float | None = None
    scale: float | None = None
    """The length of a typical sound."""
    min_gap: float | None = None
    min_duration: float | None = None

    def __post_init__(self) -> None:
        if self.method not in _THRESHOLDS:
            raise unknown("method", self.method, _THRESHOLDS)
        for name in "threshold", "scale", "min_gap", "min_duration":
            value, option = getattr(self, name), f"--{name.replace('_', '-')}"
            most = 1000 if name == "threshold" else _STEP
            if value is not None and not 0 <= value <= most:
                raise KcatError(f"{option} is {value:g}; it must be from 0 to {most:g}")
            if value is not None and name.startswith("min") and self.method != "energy":
                raise KcatError(f"{option} is for --method energy; {self.method} takes --scale")

    def segments(self, frames: Iterable[Floats], period: float) -> Iterator[tuple[int, int]]:
        """The first frame of each segment and the one after its last, in order."""
        step = round(_STEP / period)
        # One step a call, so that what each sees does not depend on how the frames arrive.
        marks = partial(self._marks, period=period, step=step)
        position, start = 0, None
        for [row] in through(Windowed(marks, before=1, after=1, step=step, block=1), frames):
            turns = np.diff(row != _OUTSIDE, prepend=start is not None) | (row == _START)
            for at in np.flatnonzero(turns).tolist():
                if start is not None:
                    yield start, position + at
                start = None if row[at] == _OUTSIDE else position + at
            position += step
        if start is not None:
            yield start, position

    def _marks(self, frames: Floats, period: float, step: int) -> Floats:
        """A mark for each frame, shape (steps, `step`)."""
        marks = np.full(math.ceil(len(frames) / step) * step, _OUTSIDE, np.float32)
        for start, stop in self._parts(decibels(frames), period):
            marks[start:stop] = _INSIDE
            marks[start] = _START
        return marks.reshape(-1, step)

    def _parts(self, bands: Floats, period: float) -> Iterator[tuple[int, int]]:
        """Digital silence cuts the frames into islands, and is never part of a segment."""
        threshold = _THRESHOLDS[self.method] if self.threshold is None else self.threshold
        detector = _DETECTORS.get(self.method)
        islands = runs(sounding := heard(bands)).tolist()
        rise, alone = energy.THRESHOLD if detector else threshold, sounding.mean() < 1 - _SILENT
        bursts = [energy.bursts(bands[start:stop], rise, alone=alone) for start, stop in islands]

        scale = self.scale
        if scale is None:
            length = energy.typical_length(bursts)
            scale = min(length * period, _LONGEST_SCALE) if length else _SCALE
        gap = int(_GAP * scale / period) if self.min_gap is None else self.min_gap / period
        least = min(_DURATION * scale, _BRIEF) if self.min_duration is None else self.min_duration
        for (start, stop), burst_parts in zip(islands, bursts, strict=True):
            if detector:
                inner = change.changes(bands[start:stop], scale / period, detector, threshold)
                yield from pairwise(start + at for at in (0, *inner, stop - start))
            else:
                sounds = (start + joined(burst_parts, gap)).tolist()
                yield from ((a, b) for a, b in sounds if b - a >= round(least / period))
