"""Decoding every recording of a source, and saving the model's scores on the way."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from kcat.core.corpus import Recording
from kcat.data.extract import Store, map_to_archive
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.io.archive import ClipConfidences
from kcat.systems.base import Model

R = TypeVar("R")


def decode_all(
    model: Model,
    source: FeatureSource,
    decode: Callable[[RecordingFrames, Store | None], R],
    scores: Path | None,
    clips: Callable[[list[R]], ClipConfidences | None] = lambda results: None,
) -> list[tuple[Recording, R]]:
    """`decode` of each recording. With `scores`, it gets a place to store the probabilities.

    `clips` is as in `map_to_archive`.
    """
    source = source.at_rates(model.objection_to_rate)
    if scores:
        classes = model.dictionary.classes
        return map_to_archive(source, decode, "Decoding", scores, classes, model.step, clips)
    return source.map(lambda recording: decode(recording, None), "Decoding")
