"""Recordings of any length, brought down to as many columns as a picture has."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcat.core import progress
from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import through
from kcat.features import catalogue
from kcat.features.mel import DECIBELS, band_edges
from kcat.io.audio import probe, read_blocks

COLOURS = "magma"
_LEAST, _MOST = 20.0, 70.0
"""Decibels from black to the brightest colour."""


class Spectrogram(NamedTuple):
    brightness: Floats
    """From 0 to 1, shape (bands, columns)."""
    hertz: Floats
    """The centre of each band."""


def spectrogram(path: Path, start: float, end: float, columns: int) -> Spectrogram:
    """The mel spectrogram between two times. A column shows its loudest frame, so a click stays."""
    rate = int(np.clip(probe(path).rate, 8_000, 96_000))
    first = int(start * rate)
    count = max(1, round((end - start) * rate))
    audio = between(read_blocks(path, rate=rate), first, first + count)
    return spectrogram_of(audio, rate, count, columns)


def spectrogram_of(
    audio: Iterable[Floats], rate: int, count: int, columns: int, bands: int = 80
) -> Spectrogram:
    """The same of `count` samples in blocks, at a rate of 8 kHz or more."""
    shift = float(np.clip(count / rate / columns, 0.002, 0.015))
    front_end = FrontEnd("logmel", rate, frame=0.03, shift=shift, bands=bands, window="hann")
    frames = -(-count // front_end.hop)
    blocks = through(catalogue.stream(front_end), audio)
    levels = DECIBELS * pooled(blocks, frames, min(columns, frames), np.maximum).T
    quiet, loud = np.percentile(levels, [5, 99.9])
    black = max(quiet, loud - _MOST)
    brightness = (levels - black) / max(loud - black, _LEAST)
    return Spectrogram(brightness.clip(0, 1), band_edges(front_end)[1:-1])


def between(blocks: Iterable[Floats], start: int, stop: int) -> Iterator[Floats]:
    """Rows `start` to `stop` of a stream, which is read no further."""
    position = 0
    for block in blocks:
        if len(part := block[max(0, start - position) : stop - position]):
            yield part
        position += len(block)
        if position >= stop:
            return


def pooled(blocks: Iterable[Floats], rows: int, columns: int, join: np.ufunc) -> Floats:
    """A stream of `rows` rows, cut into `columns` even runs, each joined into one row."""
    joined: list[Floats] = []
    position = 0
    with progress.task("Reading", rows) as advance:
        for block in blocks:
            runs = np.arange(position, position + len(block)) * columns // rows
            merged = list(join.reduceat(block, np.flatnonzero(np.diff(runs, prepend=-1))))
            if runs[0] < len(joined):  # the run began in the block before
                merged[0] = join(joined.pop(), merged[0])
            joined += merged
            position += len(block)
            advance(len(block))
    return np.array(joined)


def hertz_ticks(centres: Floats) -> dict[str, float]:
    """Round frequencies, each with its height in a picture of these bands, from 0 to 1."""
    heights = (np.arange(len(centres)) + 0.5) / len(centres)
    return {
        f"{hertz / 1000:g} kHz": float(np.interp(hertz, centres, heights))
        for hertz in (500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000)
        if centres[0] <= hertz <= centres[-1]
    }
