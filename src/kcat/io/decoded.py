"""What every audio decoder hands over, and the faults that all of them report alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import BadAudio, KcatError

BLOCK = 1 << 18
"""Samples in a block, over all its channels."""
LARGEST = 2.0**31
"""The largest sample that is taken for sound, with full scale at 1."""

CUT_END = "its end is cut off or damaged; what is there is read"

Warn: TypeAlias = Callable[[str], None]
"""Takes a fault in spite of which a source is read."""


@dataclass(frozen=True)
class Decoded:
    """An open source. Decoders raise `KcatError` with the cause, and `naming` adds the name."""

    rate: int
    channels: int
    length: int | None
    """Samples in each channel. None where only decoding tells how many are there, and sound."""
    blocks: Iterator[Floats]
    """float32, shape (samples, channels), full scale 1."""

    def __post_init__(self) -> None:
        if self.rate < 1 or self.channels < 1:
            raise KcatError(f"damaged: it claims {self.channels} channels at {self.rate} Hz")
        limits.check_sample_rate(self.rate)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Turns a decoder's complaint into `BadAudio` with the name of the source."""
    try:
        yield
    except OSError as error:
        raise BadAudio(f"{source}: {error.strerror}") from error
    except KcatError as error:
        raise BadAudio(f"{source}: {error}") from error


def finite(samples: Floats) -> Floats:
    """`samples` as float32, unless they would turn a power spectrum into NaN or infinity."""
    if not float(np.abs(samples).max(initial=0)) <= LARGEST:
        raise KcatError("some samples are NaN, infinite or far beyond full scale")
    return samples.astype(np.float32, copy=False)


def silence(length: int, channels: int) -> Iterator[Floats]:
    """Blocks that stand in for `length` missing samples, so that later times stay right."""
    step = BLOCK // channels
    for start in range(0, length, step):
        yield np.zeros((min(step, length - start), channels), np.float32)


def wrong_length(found: float, stated: float) -> str:
    """The warning for a header that is wrong. The two lengths are in any one unit."""
    if found < stated:
        share = 100 * found // stated
        return f"it holds {share:.0f}% of the length in its header; what is there is read"
    return "it goes on past the length in its header; all of it is read"
