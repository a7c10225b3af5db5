"""From the commands' arguments to the library's values. Commands import this as they run."""

from dataclasses import replace
from pathlib import Path

from kcat.core.dictionary import Dictionary
from kcat.io.tables import read_dictionary
from kcat.systems.base import Model
from kcat.systems.registry import load_model


def dictionary_from(path: Path | None) -> Dictionary | None:
    return read_dictionary(path) if path else None


def model_from(path: Path, channel: int | None, **encoding: str) -> Model:
    """A model that hears `channel`, or else the one that it was trained on."""
    model = load_model(path).load_encoder(**encoding)
    if channel is None:
        return model
    return replace(model, front_end=replace(model.front_end, channel=channel))
