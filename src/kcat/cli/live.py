"""`listen` on a terminal or in a pipe."""

import signal
from collections.abc import Iterator
from pathlib import Path

from kcat.core.corpus import OTHERS, Event
from kcat.decode.events import Decoder, Onset, rows
from kcat.decode.listener import Listener
from kcat.io.live import Live
from kcat.io.results import write_results
from kcat.io.streams import printable

_BARS, _WIDTH = 6, 30


def listen_to(audio: Live, decoder: Decoder, name: str, format: str | None) -> None:
    """Until the input ends or the user stops it. With no `format`, show the live view."""
    listener = Listener(decoder, audio.rate)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, frame: audio.stop())
    if format is None:
        _show(audio, listener, decoder)
    else:
        news = _news(audio, listener, announce=format == "jsonl")
        spans = rows(name, Path(name), (item for block in news for item in block))
        write_results(None, spans, timed=True, events=True, format=format)


def _news(audio: Live, listener: Listener, *, announce: bool) -> Iterator[list[Event | Onset]]:
    """After each block, the events that ended. With `announce`, each start comes first, once."""
    announced: set[Onset] = set()

    def told(events: list[Event], sounding: list[Onset]) -> list[Event | Onset]:
        nonlocal announced
        news: list[Event | Onset] = []
        for event in events:
            start = Onset(event.onset, event.label)
            news += [start, event] if announce and start not in announced else [event]
        news += [start for start in sounding if start not in announced]
        announced = set(sounding)
        return news

    for block in audio.blocks():
        yield told(listener.push(block), listener.sounding if announce else [])
    yield told(listener.flush(), [])


def _listed(confidences: dict[str, float], sounding: set[str]) -> list[str]:
    """Every class that sounds, then the likeliest of the others while there is room."""
    labels = (label for label in confidences if label != OTHERS)
    ranked = sorted(labels, key=lambda label: (label not in sounding, -confidences[label]))
    return ranked[: max(_BARS, len(sounding))]


def _show(audio: Live, listener: Listener, decoder: Decoder) -> None:
    """Finished events scroll by above the classes of the moment."""
    from rich.bar import Bar
    from rich.console import Console
    from rich.live import Live as View
    from rich.table import Table
    from rich.text import Text

    def meters() -> Table:
        sounding = {onset.label for onset in listener.sounding}
        if decoder.decoding.variants:
            sounding = set(map(decoder.model.dictionary.label_of, sounding))
        confidences = listener.confidences
        table = Table.grid(padding=(0, 2))
        table.add_row(Text(f"{_clock(listener.time)}  listening; Ctrl-C stops", "dim"))
        for label in _listed(confidences, sounding):
            on, confidence = label in sounding, confidences[label]
            name = Text(f"{'●' if on else ' '} {printable(label)}", "bold" if on else "dim")
            table.add_row(
                name, Bar(1, 0, confidence, width=_WIDTH, color="green" if on else "blue")
            )
        return table

    console, drawn = Console(), -1.0
    with View(console=console, transient=True, auto_refresh=False) as view:
        for news in _news(audio, listener, announce=False):
            for event in news:
                assert isinstance(event, Event)
                length, label = event.offset - event.onset, printable(event.label)
                console.print(
                    Text(f"{_clock(event.onset)} {length:7.2f} s  {event.confidence:4.0%}  {label}")
                )
            if listener.time >= drawn + 0.1:
                view.update(meters(), refresh=True)
                drawn = listener.time


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
