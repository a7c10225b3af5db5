"""Audio compressed for a web page: Opus in Ogg, made in memory."""

from io import BytesIO

import av
import numpy as np

from kcat.core.arrays import Floats

RATE = 48_000
MEDIA_TYPE = "audio/ogg"


class OpusEncoder:
    """Takes mono samples at `RATE` in blocks of any size. The same samples give the same bytes."""

    def __init__(self, bit_rate: int) -> None:
        self._file = BytesIO()
        self._container = av.open(self._file, "w", "ogg", container_options={"fflags": "bitexact"})
        # "lowdelay" rules out the speech coder, which is slow and made for another kind of sound.
        options = {
            "b": str(bit_rate),
            "vbr": "constrained",
            "application": "lowdelay",
            "compression_level": "2",
        }
        self._stream = self._container.add_stream("libopus", RATE, options, layout="mono")

    def push(self, samples: Floats) -> None:
        planes = np.ascontiguousarray(samples[None], np.float32)
        frame = av.AudioFrame.from_ndarray(planes, format="flt", layout="mono")
        frame.sample_rate = RATE
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> bytes:
        with self._container:
            self._container.mux(self._stream.encode(None))
        return self._file.getvalue()


def largest_size(seconds: float, bit_rate: int) -> int:
    """Bytes that so much audio will not exceed, with Ogg's headers and the codec's padding."""
    return round((seconds + 0.1) * (bit_rate / 8 + 100)) + 300
