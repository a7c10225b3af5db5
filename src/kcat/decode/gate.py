"""When a listener hears its samples. A few large blocks cost far less than many small ones.

Waiting never changes an event, only the moment at which it is announced.
"""

from collections.abc import Iterator

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import as_one
from kcat.features import catalogue
from kcat.systems.base import Due

_RISE = 2.0
"""A block is an onset if it has so many times the recent power."""
_MEMORY = 0.3
"""Seconds in which a peak of that power fades by half."""
_ALERT = 0.5
"""Seconds for which an onset keeps the listener alert."""


class Gate:
    """Holds samples back until they are `due`, and then gives them as one block."""

    def __init__(self, front_end: FrontEnd) -> None:
        self.due = Due(0, 0)
        self._rate, self._hop = front_end.rate, front_end.hop
        self._overhang = catalogue.overhang(front_end)
        self._held: list[Floats] = []
        self._count = self._alert_until = 0
        self._recent = [0.0, 0.0]
        """The power of the samples, and that of their differences, which has the high pitches."""

    def push(self, rows: Floats) -> Iterator[Floats]:
        self._count += len(rows)
        if self.due.calm and self._is_onset(rows):
            self._alert_until = self._count + round(_ALERT * self._rate)
        frames = self.due.alert if self._count < self._alert_until else self.due.calm
        is_open = self._count >= (frames + self._overhang) * self._hop
        self._held.append(rows if is_open else rows.copy())  # the caller may reuse its buffer
        return self.flush() if is_open else iter(())

    def flush(self) -> Iterator[Floats]:
        held, self._held = self._held, []
        return as_one(held)

    def _is_onset(self, rows: Floats) -> bool:
        kept, is_onset = 0.5 ** (len(rows) / self._rate / _MEMORY), False
        for at, values in enumerate((rows, rows[1:] - rows[:-1])):
            power = float(values @ values) / (len(values) or 1)
            is_onset |= power > _RISE * self._recent[at]
            self._recent[at] = max(power, kept * self._recent[at] + (1 - kept) * power)
        return is_onset
