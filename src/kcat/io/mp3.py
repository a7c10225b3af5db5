"""Audio compressed for a web page, in memory. It is MP3, which every browser decodes by itself."""

from io import BytesIO
from typing import NamedTuple

import av
import numpy as np

from kcat.core.arrays import Floats

MEDIA_TYPE = "audio/mpeg"


class Quality(NamedTuple):
    bit_rate: int
    """It is constant, as only then do browsers seek to the right moment."""
    rate: int
    cutoff: int
    """The highest frequency that is kept, in Hz."""

    def largest_size(self, seconds: float) -> int:
        """Bytes that so much audio will not exceed, with the header and the codec's padding."""
        frame = 1152 if self.rate >= 32_000 else 576
        return round((seconds + 3 * frame / self.rate) * self.bit_rate / 8) + 300


class Mp3Encoder:
    """Takes mono samples at the quality's rate, in blocks of any size.

    The same samples give the same bytes.
    """

    def __init__(self, quality: Quality) -> None:
        self._file, self._rate = BytesIO(), quality.rate
        plain = {"fflags": "bitexact", "id3v2_version": "0"}
        self._container = av.open(self._file, "w", "mp3", container_options=plain)
        options = {
            "b": str(quality.bit_rate),
            "cutoff": str(quality.cutoff),
            "compression_level": "7",  # LAME's fast mode
        }
        self._stream = self._container.add_stream("libmp3lame", self._rate, options, layout="mono")

    def push(self, samples: Floats) -> None:
        planes = np.ascontiguousarray(samples[None], np.float32)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout="mono")
        frame.sample_rate = self._rate
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> bytes:
        with self._container:
            self._container.mux(self._stream.encode(None))
        return self._file.getvalue()
