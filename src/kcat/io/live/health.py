"""Whether a live source is still delivering sound."""

import logging
from time import monotonic
from typing import Literal, TypeAlias

from kcat.core.arrays import Floats

log = logging.getLogger(__name__)

Health: TypeAlias = Literal["ok", "stalled", "silent", "unplugged"]

STALL = 5.0
"""Seconds without audio, by the clock."""
_SILENCE = 120.0
"""Seconds of audio in which every sample is the same."""
_NEWS: dict[Health, str] = {
    "ok": "the sound is back",
    "stalled": f"no audio has come for {STALL:g} s; waiting for it",
    "silent": f"the last {_SILENCE / 60:g} minutes were digital silence; is it muted?",
    "unplugged": "it is unplugged or cannot be opened; waiting for it",
}


class Monitor:
    """Judges a source by its blocks, and logs each change."""

    def __init__(self, name: str, rate: int) -> None:
        self.health: Health = "ok"
        self._name, self._rate = name, rate
        self._heard_at: float | None = None
        self._level, self._silent_samples = 0.0, 0

    def heard(self, block: Floats) -> None:
        """Take the next block, which is empty if no audio has come."""
        now = monotonic()
        if len(block):
            self._heard_at = now
            still = block[-1] == self._level and block.min() == block.max()
            self._silent_samples = self._silent_samples + len(block) if still else 0
            self._level = block[-1]
            self._change("silent" if self._silent_samples >= _SILENCE * self._rate else "ok")
        elif self._heard_at is None:
            self._heard_at = now
        elif now - self._heard_at >= STALL and self.health != "unplugged":
            self._change("stalled")

    def unplugged(self) -> None:
        """The source is gone, until audio comes again."""
        self._change("unplugged")

    def _change(self, health: Health) -> None:
        if health != self.health:
            self.health = health
            level = logging.INFO if health == "ok" else logging.WARNING
            log.log(level, "%s: %s", self._name, _NEWS[health])
