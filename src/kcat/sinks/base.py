"""What a destination of live events is given."""

from datetime import datetime
from typing import NamedTuple

from kcat.core.arrays import Floats
from kcat.decode.rules import Change

PASSWORD = "KCAT_MQTT_PASSWORD"
"""The variable that holds the broker's password. No other destination may see it."""


class Notice(NamedTuple):
    """A start or an end, with the clock time of the event's onset."""

    change: Change
    clock: datetime

    @property
    def time(self) -> str:
        """In ISO 8601, with the zone."""
        return self.clock.isoformat(timespec="milliseconds")


class Sink:
    """The listening loop calls these methods, so none but `close` may wait or fail."""

    def hear(self, samples: Floats) -> None:
        """The next mono samples. While none come, it is still called a few times a second."""

    def note(self, health: str) -> None:
        """The input's new state, as in `io.live`. At first it is "ok"."""

    def send(self, notice: Notice) -> None:
        """It comes after the samples in which it was found."""

    def hurry(self) -> None:
        """The process has been told to stop. This is called from a signal handler."""

    def close(self) -> None:
        """Finish what was sent."""
