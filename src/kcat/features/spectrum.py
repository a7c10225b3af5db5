"""Cutting audio into frames, and the spectrum that all features of a frame share."""

from functools import cache, cached_property

import numpy as np

from kcat.core.arrays import Floats, strided
from kcat.core.frontend import FrontEnd

WINDOWS = {"hamming": 0.54, "hann": 0.5}
"""The constant term of each raised cosine."""


class Frames:
    """The frames of a block of audio. Each view of them is computed once, when first asked for."""

    def __init__(self, audio: Floats, front_end: FrontEnd, wanted: range | None = None) -> None:
        """Frames are centred on their hop, so the audio is mirrored at its ends."""
        self.front_end = front_end
        hop, length = front_end.hop, front_end.length
        wanted = wanted or range(-(-len(audio) // hop))
        start = wanted.start * hop - (length - hop) // 2
        stop = start + (len(wanted) - 1) * hop + length
        audio = np.ascontiguousarray(audio, np.float32)
        if start < 0 or stop > len(audio):
            audio = np.pad(audio, (max(0, -start), max(0, stop - len(audio))), "symmetric")
        self._raw = strided(audio[max(0, start) :], (len(wanted), length), (hop, 1))

    @cached_property
    def _means(self) -> Floats:
        sums: Floats = np.einsum("ij->i", self._raw)  # twice as fast as sum()
        means, first = sums / self.front_end.length, self._raw[:, 0]
        # A constant frame must come out as exact zeros: rounding would give it a spectral shape.
        return np.where(np.abs(means - first) <= 1e-5 * np.abs(first), first, means)[:, None]

    @cached_property
    def samples(self) -> Floats:
        """Shape (frames, length), each less its mean, so that a DC offset changes nothing."""
        return self._raw - self._means

    @cached_property
    def windowed(self) -> Floats:
        """Shape (frames, FFT size)."""
        length = self.front_end.length
        frames = np.empty((len(self._raw), fft_size(self.front_end)), np.float32)
        frames[:, length:] = 0
        with np.errstate():  # which restores the size
            np.setbufsize(256)  # or numpy would copy the rows into longer runs, at thrice the time
            np.subtract(self._raw, self._means, out=frames[:, :length])
            frames *= _window(self.front_end)
        return frames

    @cached_property
    def power(self) -> Floats:
        """Shape (frames, bins). White noise has its variance in every bin."""
        # With "ortho", numpy stays in single precision, which is several times faster.
        parts = np.fft.rfft(self.windowed, norm="ortho").view(np.float32)
        parts *= parts
        return parts[:, ::2] + parts[:, 1::2]

    @cached_property
    def magnitude(self) -> Floats:
        return np.sqrt(self.power)


def fft_size(front_end: FrontEnd) -> int:
    return 1 << (front_end.length - 1).bit_length()


@cache
def frequencies(front_end: FrontEnd) -> Floats:
    """Of each bin, in Hz."""
    return np.fft.rfftfreq(fft_size(front_end), 1 / front_end.rate).astype(np.float32)


@cache
def _window(front_end: FrontEnd) -> Floats:
    constant, length, size = WINDOWS[front_end.window], front_end.length, fft_size(front_end)
    window = constant - (1 - constant) * np.cos(2 * np.pi * np.arange(length) / length)
    scaled: Floats = window * np.sqrt(size / (window @ window))
    return np.pad(scaled, (0, size - length)).astype(np.float32)
