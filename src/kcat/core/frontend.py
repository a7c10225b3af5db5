"""The settings that turn audio into frames. Every archive and model carries them."""

import math
from dataclasses import dataclass, fields

from kcat.core import limits
from kcat.core.errors import KcatError
from kcat.core.options import require_positive, require_whole


@dataclass(frozen=True)
class FrontEnd:
    """Frame t stands for the time from t to t + 1 shifts, and its window is centred there."""

    features: str
    """Names from `kcat.features.catalogue`, joined by `+`."""
    rate: int = 44_100
    frame: float = 0.020
    shift: float = 0.010
    bands: int = 20
    window: str = "hamming"
    channel: int | None = None
    """The channel to use, from 0. By default all are averaged."""

    def __post_init__(self) -> None:
        for name, least in ("rate", 1), ("bands", 1), ("channel", 0):
            require_whole(name, getattr(self, name), least)
        for name in "frame", "shift":
            require_positive(name, getattr(self, name))
        limits.check("the sample rate", self.rate, limits.SAMPLE_RATE)
        limits.check("the number of bands", self.bands, limits.BANDS)
        if not (0 < self.shift <= self.frame <= 2 and self.hop >= 1 and self.length >= 16):
            raise KcatError(
                f"frames of {self.frame:g} s every {self.shift:g} s at {self.rate} Hz will not "
                "do: a frame is from 16 samples to 2 s long, and no shorter than the shift"
            )

    @property
    def length(self) -> int:
        """Samples in a frame."""
        return round(self.frame * self.rate)

    @property
    def hop(self) -> int:
        """Samples from one frame to the next."""
        return round(self.shift * self.rate)

    @property
    def period(self) -> float:
        """Seconds from one frame to the next, exactly."""
        return self.hop / self.rate

    def frames(self, onset: float, offset: float, count: int) -> tuple[int, int]:
        """The frames, of `count`, whose centres lie in a span; at least the nearest one."""
        start, stop = (math.floor(time / self.period + 0.5) for time in (onset, offset))
        start = min(start, count - 1)
        return start, min(max(stop, start + 1), count)

    def require(self, other: "FrontEnd", source: str) -> None:
        """Refuse features that `source` made with other settings than these."""
        differences = [
            f"{field.name} is {getattr(other, field.name)}, not {getattr(self, field.name)}"
            for field in fields(self)
            if field.name != "channel" and getattr(other, field.name) != getattr(self, field.name)
        ]
        if differences:
            raise KcatError(f"{source}: these features do not fit: {'; '.join(differences)}")
