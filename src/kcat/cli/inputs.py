"""From the commands' arguments to the library's values. Commands import this as they run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from kcat.core.dictionary import Dictionary
from kcat.io.tables import read_dictionary
from kcat.model.base import Decoding, Model
from kcat.model.files import load_model
from kcat.recognize.encoding import ready


def dictionary_from(path: Path | None) -> Dictionary | None:
    return read_dictionary(path) if path else None


def decoding_from(given: dict[str, Any], *, variants: bool = False) -> Decoding:
    if "grammar" in given:
        from kcat.io.grammar import read_grammar

        given = given | {"grammar": read_grammar(given["grammar"])}
    return Decoding(**given, variants=variants)


def model_from(path: Path, channel: int | None, **encoding: str) -> Model:
    """A model that hears `channel`, or else the one that it was trained on."""
    model = ready(load_model(path), **encoding)
    if channel is None:
        return model
    return replace(model, front_end=replace(model.front_end, channel=channel))
