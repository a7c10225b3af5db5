"""The sound and spectrogram around a detection, made when the page asks for them."""

from base64 import b64encode
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.audio import probe
from kcat.io.excerpt import Excerpt, read_excerpt
from kcat.io.files import Version, version_of
from kcat.io.mp3 import Mp3Encoder, Quality
from kcat.report.page.picture import picture_of
from kcat.report.plots.spectrogram import spectrogram_of

LONGEST_VIEW = 30.0
"""Seconds that are shown at a time."""
REACH = 60.0
"""Seconds before and after a detection that may be shown."""

_SOUND = Quality(bit_rate=320_000, rate=48_000, cutoff=20_000)
"""At this sample rate, the highest bit rate is several times quicker to encode than 128 kbit/s."""
_COLUMNS, _JPEG_QUALITY = 1_200, 90
_PEAK, _MOST_GAIN = 0.5, 10 ** (90 / 20)
_RUMBLE, _AUDIBLE = 300, 18_000
"""Hz."""


def view_of(detection: Span, window: tuple[float, float] | None = None) -> dict[str, Any]:
    """A window of the detection's recording: by default, its start with a little context.

    `times` in the result are the detection's, and for a whole clip those of its file.
    """
    onset, offset = detection.times or (0.0, _duration(detection.path, version_of(detection.path)))
    if window is None:
        context = float(np.clip(0.75 * (offset - onset), 0.4, 2))
        start = max(0.0, onset - context)
        end = min(offset + context, start + LONGEST_VIEW)
    else:
        start, end = max(window[0], onset - REACH, 0.0), min(window[1], offset + REACH)
        if not 0.01 <= end - start <= LONGEST_VIEW + 0.01:
            raise KcatError(
                f"a view shows at most {LONGEST_VIEW:g} s, within {REACH:g} s of its detection"
            )
    audio = read_excerpt(detection.path, start, end)
    first, last = (max(0, round((time - start) * audio.rate)) for time in (onset, offset))
    samples = audio.samples - audio.samples.mean()
    heard = samples[first:last] if len(samples[first:last]) > 1 else samples
    gain = _PEAK / max(float(np.abs(heard).max()), _PEAK / _MOST_GAIN)
    levelled = Excerpt(gain * samples, audio.rate)
    slowdown = _slowdown(Excerpt(heard, audio.rate))
    return {
        "start": start,
        "end": start + audio.seconds,
        "isLast": audio.seconds < end - start - 0.001,
        "times": (onset, offset),
        "picture": _picture(levelled),
        "sound": {"data": _mp3(levelled, slowdown), "slowdown": slowdown},
    }


@lru_cache(maxsize=64)
def _duration(path: Path, version: Version | None) -> float:
    """Kept, as some formats must be read to their end for it."""
    return probe(path).duration


def _slowdown(audio: Excerpt) -> int:
    """By how much to slow a sound that is mostly ultrasonic, such as a bat's call."""
    if audio.rate <= _SOUND.rate:
        return 1
    size = min(1024, len(audio.samples))
    frames = audio.samples[: len(audio.samples) // size * size].reshape(-1, size)
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32)))).sum(0)
    hertz = np.fft.rfftfreq(size, 1 / audio.rate)
    # Peaks are compared, not sums, in which white noise would count as ultrasonic.
    below, above = power[(hertz > _RUMBLE) & (hertz < _AUDIBLE)], power[hertz >= _AUDIBLE]
    if above.max(initial=0) <= 4 * below.max(initial=0):
        return 1
    return round(audio.rate / 24_000)


def _mp3(audio: Excerpt, slowdown: int) -> str:
    played = Excerpt(audio.samples, audio.rate // slowdown).at_rate(_SOUND.rate)
    encoder = Mp3Encoder(_SOUND)
    encoder.push(np.tanh(played.samples))  # what surrounds a quiet detection may be far louder
    return b64encode(encoder.finish()).decode()


def _picture(audio: Excerpt) -> dict[str, Any]:
    samples, rate = audio.at_rate(max(audio.rate, 8_000))
    bands = min(200, int(40 * np.log1p(rate / 1400)))  # as many as the lowest bins allow
    return picture_of(spectrogram_of([samples], rate, len(samples), _COLUMNS, bands), _JPEG_QUALITY)
