"""Audio as it happens: standard input and the microphone."""

from kcat.io.live.base import Live
from kcat.io.live.health import Health
from kcat.io.live.microphones import Microphone
from kcat.io.live.pipe import Pipe

__all__ = ["Health", "Live", "microphone", "standard_input"]


def standard_input(
    rate: int | None = None,
    channel: int | None = None,
    *,
    channels: int | None = None,
    encoding: str | None = None,
) -> Live:
    """WAV or AU on standard input, or else raw samples at `rate`. Waits for the first bytes.

    Raw samples are mono and `s16le`, unless `channels` or `encoding` says otherwise.
    """
    return Pipe(rate, channel, channels, encoding)


def microphone(
    device: str | int | None = None, rate: int | None = None, channel: int | None = None
) -> Live:
    """An input device, by number or part of its name, at `rate` or else its own."""
    return Microphone(device, rate, channel)
