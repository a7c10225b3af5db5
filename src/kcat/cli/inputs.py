"""From the commands' arguments to the library's values. Commands import this as they run."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.names import class_key
from kcat.core.options import option
from kcat.decode.options import decoding_from
from kcat.decode.rules import Rules
from kcat.io.tables import read_dictionary
from kcat.systems.base import Decoding, Model
from kcat.systems.registry import load_model


def dictionary_from(path: Path | None) -> Dictionary | None:
    return read_dictionary(path) if path else None


def model_from(path: Path, channel: int | None, **encoding: str) -> Model:
    """A model that hears `channel`, or else the one that it was trained on."""
    model = load_model(path).load_encoder(**encoding)
    if channel is None:
        return model
    return replace(model, front_end=replace(model.front_end, channel=channel))


def decoding_of(sensitivity: Iterable[str] = (), **options: Any) -> Decoding:
    given = _by_class("sensitivity", sensitivity, "a number between 0 and 1")
    return decoding_from(sensitivity=given, **options)


def rules_of(only: list[str] | None = None, **seconds: Iterable[str]) -> Rules:
    given = {name: _by_class(name, texts, "a number of seconds") for name, texts in seconds.items()}
    return Rules(only, **given)


def _by_class(name: str, texts: Iterable[str], meaning: str) -> dict[str | None, float]:
    """Each text is `S` for all classes, or `CLASS=S` for one, whose name may hold `=`."""
    given: dict[str | None, float] = {}
    for text in texts:
        before, equals, number = text.rpartition("=")
        label = before.strip() if equals else None
        try:
            value = float(number)
        except ValueError:
            hint = f"write S or CLASS=S, where S is {meaning}"
            if "," in text:
                hint = "write decimals with a point, and repeat the option for each class"
            raise KcatError(f"{option(name, text)}: {hint}") from None
        if (label and class_key(label)) in {known and class_key(known) for known in given}:
            which = "all classes" if label is None else f"'{label}'"
            raise KcatError(f"{option(name)} is given twice for {which}")
        given[label] = value
    return given
