"""`listen` as a process: its destinations, and how it is stopped."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

from kcat.cli.signals import on_endings
from kcat.core.errors import KcatError
from kcat.core.options import require_positive
from kcat.decode.events import Decoder
from kcat.decode.listener import Listener
from kcat.decode.rules import Rules
from kcat.io.live import Live
from kcat.io.saved import SavedFolder
from kcat.sinks.audio import Audio
from kcat.sinks.base import Sink
from kcat.sinks.command import STANDARD_ERROR, Command
from kcat.sinks.loop import relay
from kcat.sinks.table import Table

log = logging.getLogger(__name__)

_GRACE = 3.0
"""Seconds after a signal in which the destinations may finish."""
_MEGABYTES = 1000.0


@dataclass(frozen=True)
class Actions:
    """The options of `groups.ACTIONS`."""

    exec: Sequence[str] = ()
    mqtt: str | None = None
    name: str | None = None
    save: Path | None = None
    save_limit: float | None = None

    def __post_init__(self) -> None:
        if self.name is not None and self.mqtt is None:
            raise KcatError("--name needs --mqtt; --filename names the recording in the table")
        if self.save_limit is not None and self.save is None:
            raise KcatError("--save-limit needs --save")
        require_positive("save_limit", self.save_limit)


def listen_to(
    open_audio: Callable[[], Live],
    decoder: Decoder,
    rules: Rules,
    actions: Actions,
    filename: str,
    format: str | None,
) -> None:
    """Until the input ends or a signal comes. With no `format`, a terminal gets the live view."""
    labels, sinks = list(decoder.rules_by_label(rules)), list[Sink]()
    if has_view := format is None and sys.stdout.isatty():
        from kcat.cli import view  # it loads rich
    # The table is closed last, as its reader may never take the rest.
    with ExitStack() as output, ExitStack() as others:

        def add(sink: Sink, stack: ExitStack = others) -> None:
            sinks.append(stack.enter_context(closing(sink)))

        # All that may be refused, or may take a while, comes before the audio.
        limit = 1e6 * (actions.save_limit or _MEGABYTES)
        folder = SavedFolder(actions.save, limit) if actions.save else None
        printed = view.output_above_the_view() if has_view else STANDARD_ERROR
        for command in actions.exec:
            add(Command(command, printed))
        decoder.warm_up()
        if actions.mqtt is not None:
            from kcat.sinks.mqtt import Broker, Mqtt

            name = socket.gethostname() if actions.name is None else actions.name
            add(Mqtt(Broker.at(actions.mqtt), name, labels))
        audio = open_audio()
        listener = Listener(decoder, audio.rate, rules)
        if folder:
            add(Audio(folder, audio.rate))
        if has_view:
            add(view.View(listener, decoder.model.dictionary, labels))
        else:
            add(Table(filename, format or "tsv", audio.stop, alone=not sinks), output)
        _stop_on_signals([audio.stop, *(sink.hurry for sink in sinks)])
        relay(audio, listener, sinks)


def _stop_on_signals(stops: Sequence[Callable[[], None]]) -> None:
    """A destination that is stuck, such as a full pipe, must not keep the process alive."""

    def handle(number: int, frame: object) -> None:
        for stop in stops:
            stop()
        # Standard error may be what is stuck, so the exit does not wait for the warning.
        warning = Timer(_GRACE, log.warning, ["a destination is stuck, and may miss some events"])
        for timer in warning, Timer(_GRACE + 0.2, os._exit, [128 + number]):
            timer.daemon = True
            timer.start()

    on_endings(handle)
