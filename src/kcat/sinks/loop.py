"""The listening loop: from live audio, through a listener, to its destinations."""

from collections.abc import Sequence
from datetime import datetime

from kcat.decode.listener import Listener
from kcat.io.live import Health, Live
from kcat.sinks.base import Notice, Sink


def relay(audio: Live, listener: Listener, sinks: Sequence[Sink]) -> None:
    """Until the input ends or is stopped. However that happens, every open event gets its end."""
    clocks: dict[str, datetime] = {}
    health: Health = "ok"

    def announce() -> None:
        for change in listener.changes:
            if change.state == "start":
                clocks[change.label] = audio.time_at(change.onset)
            for sink in sinks:
                sink.send(Notice(change, clocks[change.label]))

    try:
        for samples in audio.blocks():
            if audio.health != health:
                if (health := audio.health) in ("stalled", "unplugged"):
                    listener.interrupt()
                    announce()
                for sink in sinks:
                    sink.note(health)
            listener.push(samples)
            for sink in sinks:
                sink.hear(samples)
            announce()
    finally:
        listener.flush()
        announce()
