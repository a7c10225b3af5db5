"""The live view of `listen` on a terminal."""

import logging
import os
from threading import Thread
from time import monotonic

from rich.bar import Bar
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.dictionary import Dictionary
from kcat.decode.listener import Listener
from kcat.io.streams import printable
from kcat.sinks.base import Notice, Sink

log = logging.getLogger(__name__)

_BARS, _WIDTH, _REDRAW = 6, 30, 0.1
_HEALTH = {
    "ok": Text("listening; Ctrl-C stops", "dim"),
    "stalled": Text("no audio is coming; waiting for it", "bold red"),
    "silent": Text("the input is digital silence; is it muted?", "bold red"),
    "unplugged": Text("the microphone is gone; waiting for it", "bold red"),
}


def output_above_the_view() -> int:
    """A file descriptor for commands, whose lines are logged, as writing would garble the view."""
    reader, writer = os.pipe()

    def relay() -> None:
        with os.fdopen(reader, errors="replace") as lines:
            for line in iter(lambda: lines.readline(limits.LINE_LENGTH), ""):
                log.info("%s", line.rstrip())

    Thread(target=relay, daemon=True).start()
    return writer


class View(Sink):
    """Finished events scroll by above the classes of the moment."""

    def __init__(self, listener: Listener, dictionary: Dictionary, labels: list[str]) -> None:
        self._listener, self._class_of = listener, dictionary.label_of
        self._classes = list(dict.fromkeys(map(dictionary.label_of, labels)))
        self._health, self._drawn = "ok", 0.0
        self._live = Live(console=Console(), transient=True, auto_refresh=False)
        self._live.start()

    def hear(self, samples: Floats) -> None:
        if monotonic() >= self._drawn + _REDRAW:
            self._live.update(self._meters(), refresh=True)
            self._drawn = monotonic()

    def note(self, health: str) -> None:
        self._health = health

    def send(self, notice: Notice) -> None:
        _, label, onset, offset, confidence = notice.change
        if offset is not None:
            figures = f"{notice.clock:%H:%M:%S} {offset - onset:7.2f} s  {confidence:4.0%}"
            self._live.console.print(Text(f"{figures}  {printable(label)}"))

    def close(self) -> None:
        self._live.stop()

    def _meters(self) -> Table:
        sounding = {self._class_of(onset.label) for onset in self._listener.sounding}
        latest = self._listener.confidences
        confidences = {label: latest.get(label, 0.0) for label in self._classes}
        minutes, seconds = divmod(int(self._listener.time), 60)
        heard = Text(f"{minutes // 60}:{minutes % 60:02}:{seconds:02}", "dim")
        table = Table.grid(padding=(0, 2))
        table.add_row(heard, _HEALTH[self._health])
        for label in listed(confidences, sounding):
            on = label in sounding
            name = Text(f"{'●' if on else ' '} {printable(label)}", "bold" if on else "dim")
            bar = Bar(1, 0, confidences[label], width=_WIDTH, color="green" if on else "blue")
            table.add_row(name, bar)
        return table


def listed(confidences: dict[str, float], sounding: set[str]) -> list[str]:
    """Every class that sounds, then the likeliest of the others while there is room."""
    ranked = sorted(confidences, key=lambda label: (label not in sounding, -confidences[label]))
    return ranked[: max(_BARS, len(sounding))]
