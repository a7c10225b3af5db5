"""Two seconds with a click at 1.5 s, and the means to write them in any format."""

import av
import numpy as np
import pytest
import soundfile

from kcat.core.errors import BadAudio
from kcat.io.audio import probe, read_audio

RATE = 48_000
TIME = np.arange(2 * RATE) / RATE
CLICK = 0.7 * np.sinc(3000 * (TIME - 1.5))
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (len(TIME), 3))
SOUND = (CLICK + 0.02 * NOISE[:, 0]).astype(np.float32)


def encode(path, codec, *, samples=SOUND, rate=RATE, pause=0, bit_rate=0, **options):
    """`pause` leaves so many samples out of the time stamps after the first second."""
    with av.open(str(path), "w", options=options) as container:
        track = container.add_stream(codec, rate=rate, layout="mono")
        track.codec_context.bit_rate = bit_rate
        for start in range(0, len(samples), 960):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 960], "flt", "mono")
            frame.sample_rate, frame.pts = rate, start + pause * (start >= rate)
            container.mux(track.encode(frame))
        container.mux(track.encode(None))
    return path


def write(path, samples=SOUND, rate=RATE, **options):
    soundfile.write(path, samples, rate, **options)
    return path


def click_at(samples):
    """The click's sample, by a matched filter: the largest sample moves with the noise."""
    return np.correlate(samples, CLICK[71_900:72_101], "same").argmax()


def refused(path, cause):
    for read in (probe, lambda path: read_audio(path, rate=RATE)):
        with pytest.raises(BadAudio, match=cause) as error:
            read(path)
        assert str(error.value).startswith(f"{path}: ")
