"""The level meter, and the line that says what the recorder is doing."""

import math
from collections import deque
from time import monotonic

from rich.bar import Bar
from rich.console import Console, Group
from rich.live import Live as View
from rich.table import Table
from rich.text import Text

from kcat.core.arrays import Floats
from kcat.io.live import Live
from kcat.io.recorder import Recorder, decibels
from kcat.io.takes import CLIPPING, DEAD

_RANGE, _WIDTH = 72, 36
"""Of the bar, in decibels and in characters."""
_REDRAW = 0.08
_MEMORY = 20
"""For so many redraws the peak is held. So many without sound are a dead input."""


class Meter:
    """Draws on standard error if that is a terminal. Messages scroll by above it."""

    def __init__(self, audio: Live, recorder: Recorder, *, keys: bool) -> None:
        self._audio, self._recorder, self._keys = audio, recorder, keys
        self.view = View(
            console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._low, self._high = math.inf, -math.inf  # since the last redraw
        self._ranges: deque[tuple[float, float]] = deque(maxlen=_MEMORY)
        self._due = 0.0

    def show(self, block: Floats) -> None:
        if len(block):
            self._low = min(self._low, float(block.min()))
            self._high = max(self._high, float(block.max()))
        if monotonic() >= self._due and self.view.console.is_terminal:
            self._ranges.append((self._low, self._high))
            self._low, self._high, self._due = math.inf, -math.inf, monotonic() + _REDRAW
            self.view.update(Group(self._level(), self._state()), refresh=True)

    def _level(self) -> Table:
        lows, highs = zip(*self._ranges, strict=True)
        level, peak = max(0, -lows[-1], highs[-1]), max(0, -min(lows), max(highs))
        if self._audio.health in ("stalled", "unplugged"):
            note = Text(f"input {self._audio.health}", "bold red")
        elif len(lows) == _MEMORY and max(highs) - min(lows) <= DEAD:
            note = Text("no signal; is it muted?", "bold red")
        elif peak >= CLIPPING:
            note = Text("clipping", "bold red")
        else:
            note = Text(f"peak {round(decibels(peak))} dB", "dim")
        colour = "red" if peak >= CLIPPING else "green"
        bar = Bar(_RANGE, 0, max(0, _RANGE + decibels(level)), width=_WIDTH, color=colour)
        row = Table.grid()
        row.add_row(Text("level ["), bar, Text("] "), note)
        return row

    def _state(self) -> Text:
        recorder = self._recorder
        seconds, keys = recorder.seconds, "Enter stops, u drops the take"
        if not recorder.active:
            state, keys = Text("ready", "bold"), "Enter starts a take, u undoes the last, q quits"
        elif seconds < 0:
            state = Text("get ready" if self._keys else f"in {math.ceil(-seconds)} s", "bold")
        else:
            minutes, tenths = divmod(int(10 * seconds), 600)
            state = Text(f"● recording {minutes}:{tenths / 10:04.1f}", "bold red")
        return Text.assemble(state, "   ", (keys if self._keys else "Ctrl-C stops", "dim"))
