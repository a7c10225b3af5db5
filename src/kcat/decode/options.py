"""From a caller's options to a `Decoding`."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from kcat.core.errors import KcatError, unknown
from kcat.core.grammar import Grammar
from kcat.systems.base import Decoding


def decoding_from(**options: Any) -> Decoding:
    """The options are the fields of `Decoding`. A grammar may be the path of its table."""
    names = [field.name for field in fields(Decoding)]
    if strangers := sorted(set(options) - set(names)):
        raise unknown("option", strangers[0], names)
    if isinstance(grammar := options.get("grammar"), str | PathLike):
        from kcat.io.grammar import read_grammar

        options["grammar"] = read_grammar(Path(grammar))
    elif not isinstance(grammar, Grammar | None):
        raise KcatError(f"the grammar must be the path of a table, not {grammar!r}")
    return Decoding(**{name: value for name, value in options.items() if value is not None})
