"""Arrays of samples from a Python program: checked, and brought to a front end's rate."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Chain, Stream
from kcat.io.decoded import finite
from kcat.io.mono import Downmix, Resampler

_BLOCK = 1 << 20
_MOST_CHANNELS = 64


def as_samples(samples: ArrayLike) -> Floats:
    """float32 with full scale at 1, of shape (samples,) or (samples, channels)."""
    try:
        array = np.asarray(samples)
    except ValueError:
        raise KcatError("samples must be an array, with rows of equal length") from None
    if array.dtype.kind not in "fi" or array.dtype == np.int64:
        raise KcatError(f"samples must be floats, int16 or int32, not {array.dtype}")
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 0 < array.shape[1] <= _MOST_CHANNELS):
        raise KcatError(f"samples must have shape (samples, channels), not {array.shape}")
    if array.dtype.kind == "i":
        return np.asarray(np.multiply(array, 2.0 ** (1 - 8 * array.itemsize), dtype=np.float32))
    return finite(array)


def as_rate(rate: object) -> int:
    """A sample rate, which may come as a float such as 16000.0."""
    if not (isinstance(rate, Real) and float(rate) >= 1 and float(rate).is_integer()):
        raise KcatError(f"the sample rate is {rate!r}; it must be a positive whole number of Hz")
    limits.check_sample_rate(float(rate))
    return int(float(rate))


def blocks_of(samples: Floats) -> Iterator[Floats]:
    """A long array in parts, so that what is computed from it stays small."""
    return (samples[start : start + _BLOCK] for start in range(0, len(samples), _BLOCK))


def to_front_end(rate: int, front_end: FrontEnd) -> Stream:
    """From blocks of `as_samples` at `rate` to the front end's channel and rate."""
    return Chain(_Mono(front_end.channel), Resampler(rate, front_end.rate))


class _Mono(Downmix):
    """Leaves a single channel as it is, whichever one the model was trained on."""

    def __init__(self, channel: int | None) -> None:
        super().__init__(channel, "the samples")
        self._shape: tuple[int, ...] | None = None

    def push(self, rows: Floats) -> Iterator[Floats]:
        if rows.ndim == 1:
            return iter([rows])
        self._shape = self._shape or rows.shape[1:]
        if rows.shape[1:] != self._shape:
            raise KcatError(f"the channels changed from {self._shape[0]} to {rows.shape[1]}")
        return super().push(rows)
