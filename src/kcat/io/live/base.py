"""What every live source offers: blocks, its health, and the clock time of its audio."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.io.decoded import LARGEST, naming
from kcat.io.live.clock import Clock
from kcat.io.live.health import Health, Monitor
from kcat.io.live.pace import Pace

log = logging.getLogger(__name__)

BLOCK = 1 << 16
"""The most samples that are gathered into one block."""
HEARTBEAT = 0.2
"""Seconds between empty blocks, while no audio comes."""


class Live(ABC):
    """A source that is heard once, until it ends or is stopped."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._stopped = self._mended = False
        self._clock, self._pace = Clock(), Pace(name)
        with naming(name):
            self.rate = self._open()
            limits.check_sample_rate(self.rate)
        self._monitor = Monitor(name, self.rate)

    @property
    def health(self) -> Health:
        """As of the latest block."""
        return self._monitor.health

    def blocks(self) -> Iterator[Floats]:
        """float32 blocks of shape (samples,), each as soon as it is there.

        While no audio comes, there is an empty block about every 0.2 s.
        """
        with naming(self._name):
            for block in self._blocks():
                if len(block):
                    self._pace.heard(len(block) / self.rate)
                self._monitor.heard(block)
                yield block

    def time_at(self, seconds: float) -> datetime:
        """The local time of a moment in the audio so far. Later audio may refine the answer."""
        return self._clock.time_at(seconds)

    def stop(self) -> None:
        """End `blocks` after the audio that has come. Safe in a signal handler or any thread."""
        self._stopped = True

    @abstractmethod
    def _open(self) -> int:
        """Find the source, and return its rate."""

    @abstractmethod
    def _blocks(self) -> Iterator[Floats]:
        """As `blocks`, having told the clock when each arrived."""

    def _finite(self, samples: Floats) -> Floats:
        """As float32, with silence for what would turn a power spectrum into NaN or infinity."""
        with np.errstate(invalid="ignore"):
            if not (samples.min(initial=0) >= -LARGEST and samples.max(initial=0) <= LARGEST):
                if not self._mended:
                    self._warn("samples that are NaN, infinite or far too large count as silence")
                samples, self._mended = np.where(np.abs(samples) <= LARGEST, samples, 0), True
        return samples.astype(np.float32, copy=False)

    def _warn(self, fault: str) -> None:
        log.warning("%s: %s", self._name, fault)
