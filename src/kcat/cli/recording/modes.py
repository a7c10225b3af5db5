"""The two ways to take: at the press of a key, and by the timer."""

import signal
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from threading import Event

from kcat.cli.recording.keys import keyboard
from kcat.cli.recording.meter import Meter
from kcat.cli.signals import on_endings
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.live import Live
from kcat.io.recorder import Recorder

_AFTER_KEY, _BEFORE_KEY = 0.4, 0.25
"""Seconds left out next to a key, which clicks as it goes down and again as it comes up."""


def by_keys(audio: Live, recorder: Recorder, takes: int | None) -> None:
    """Until there are so many takes, or the user quits."""
    with keyboard() as pressed, _hearing(audio, recorder, Event(), keys=True) as blocks:
        for block in blocks:
            recorder.push(block)
            for key in pressed():
                if key in "\n\r " and not recorder.active:
                    recorder.start(after=_AFTER_KEY, tail=_BEFORE_KEY)
                elif key in "\n\r ":
                    recorder.stop()
                elif key == "u":
                    recorder.undo()
                elif key in "q\x04":
                    return
                if len(recorder.takes) == takes:
                    return


def by_timer(
    audio: Live, recorder: Recorder, takes: int, seconds: float | None, pause: float
) -> None:
    """So many takes, each after a pause. With no `seconds`, a take lasts as long as the input."""
    started, interrupted = 0, Event()
    with _hearing(audio, recorder, interrupted, keys=False) as blocks:
        for block in blocks:
            while len(block) and (recorder.active or started < takes):
                if not recorder.active:
                    recorder.start(after=pause, seconds=seconds)
                    started += 1
                block = recorder.push(block)
            if started == takes and not recorder.active:
                break
    if len(recorder.takes) < takes and not interrupted.is_set():
        kept = f"only {len(recorder.takes)} of {takes} takes were" if takes > 1 else "no take was"
        raise KcatError(f"{kept} recorded")


@contextmanager
def _hearing(
    audio: Live, recorder: Recorder, interrupted: Event, *, keys: bool
) -> Iterator[Iterator[Floats]]:
    """The blocks, on the meter. However they end, the active take is finished."""

    def interrupt(*_: object) -> None:
        interrupted.set()
        audio.stop()

    def blocks() -> Generator[Floats, None, None]:
        for block in audio.blocks():
            if audio.health == "unplugged" and recorder.seconds > 0:
                recorder.stop()
            meter.show(block)
            yield block

    handlers = on_endings(interrupt)
    meter = Meter(audio, recorder, keys=keys)
    try:
        with meter.view, closing(blocks()) as heard:
            try:
                yield heard
            finally:
                recorder.stop()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
