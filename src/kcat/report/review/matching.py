"""Recognising a detection again, though another model may have moved its borders."""

import os
from bisect import bisect_left, bisect_right, insort
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

from kcat.core.corpus import UNSURE, Span
from kcat.core.names import class_key
from kcat.io.labels.detections import are_detections

T = TypeVar("T")

_SAME = 0.7
"""The intersection over union from which two detections of a class are one."""
_ROUNDING = 0.001


def class_of(detection: Span) -> str:
    """Its label, or `UNSURE` for a segment, a cluster's member or audio with no label."""
    unnamed = detection.confidence is None and are_detections([detection])
    return UNSURE if unnamed else detection.label or UNSURE


class DetectionIndex(Generic[T]):
    """Values by the detection that they belong to. A whole clip is one, whatever its class."""

    def __init__(self) -> None:
        self._clips: dict[str, T] = {}
        self._events: dict[tuple[str, str | None], list[tuple[float, float, T]]] = {}

    def add(
        self, path: Path, times: tuple[float, float] | None, label: str | None, value: T
    ) -> None:
        """With no label, the value belongs to any detection at these times."""
        if times is None:
            self._clips[_real(path)] = value
        else:
            events = self._events.setdefault((_real(path), label and class_key(label)), [])
            insort(events, (*times, value), key=_onset)

    def find(self, detection: Span) -> T | None:
        file = _real(detection.path)
        if (times := detection.times) is None:
            return self._clips.get(file)
        reach = (times[1] - times[0] + _ROUNDING) * (1 / _SAME - 1)
        for label in class_key(class_of(detection)), None:
            events = self._events.get((file, label), [])
            first = bisect_left(events, times[0] - reach, key=_onset)
            near = events[first : bisect_right(events, times[0] + reach, key=_onset)]
            best = max(near, key=lambda event: _overlap(times, event[:2]), default=None)
            if best and _overlap(times, best[:2]) >= _SAME:
                return best[2]
        return None


def _onset(event: tuple[float, float, object]) -> float:
    return event[0]


def _overlap(a: tuple[float, float], b: tuple[float, float]) -> float:
    shared, covered = min(a[1], b[1]) - max(a[0], b[0]), max(a[1], b[1]) - min(a[0], b[0])
    return (shared + _ROUNDING) / (covered + _ROUNDING)


@lru_cache(maxsize=1 << 17)
def _real(path: Path) -> str:
    return os.path.realpath(path)
