"""A vector for each clip, span or window."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats
from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.core.options import option, require_positive
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.decode.corpus import decode_all
from kcat.decode.spans import clips_of, read_spans
from kcat.systems.base import Model

SHORTEST_WINDOW = 0.05


def embed_source(
    model: Model, source: FeatureSource, window: float | None = None
) -> tuple[list[Span], Floats]:
    """The source's clips and spans, or else the windows of its recordings, and their vectors."""

    def spans_in(given: RecordingFrames) -> list[Span]:
        whole = Span(given.recording.name, given.recording.path)
        if window is not None:
            cuts = windows_in(given.duration, window)
            return [replace(whole, onset=onset, offset=offset) for onset, offset in cuts]
        return [
            clip if clip.times else replace(clip, onset=0.0, offset=given.duration)
            for clip in clips_of(source.corpus, given.recording)
        ]

    def embed(given: RecordingFrames, _: object) -> tuple[list[Span], list[Floats]]:
        spans = spans_in(given)
        return spans, embed_spans(model, given.read(), [s.times for s in spans if s.times])

    results = [result for _, result in decode_all(model, source, embed, None)]
    if not (spans := [span for found, _ in results for span in found]):
        raise KcatError(f"{source.corpus.origin}: it marks no span; give {option('window')}")
    return spans, np.array([vector for _, vectors in results for vector in vectors], np.float32)


def embed_spans(
    model: Model, frames: Iterable[Floats], spans: Sequence[tuple[float, float]]
) -> list[Floats]:
    return read_spans(model, frames, spans, model.clip_embedder)


def windows_in(duration: float, seconds: float) -> list[tuple[float, float]]:
    """One after another. A last one of under half the length is joined to the one before."""
    require_positive("window", seconds, limits.SECONDS)
    if seconds < SHORTEST_WINDOW:
        raise KcatError(f"{option('window')} is {seconds:g} s; the least is {SHORTEST_WINDOW:g}")
    onsets = [at * seconds for at in range(max(1, round(duration / seconds)))]
    return list(zip(onsets, [*onsets[1:], duration], strict=True))
