"""From a caller's options to a `Decoding`."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from typing import Any

from kcat.core.errors import KcatError, unknown
from kcat.core.grammar import Grammar
from kcat.core.options import as_path
from kcat.decode.rules import Rules
from kcat.systems.base import Decoding


def decoding_from(**options: Any) -> Decoding:
    """The options are the fields of `Decoding`. A grammar may be the path of its table.

    The sensitivity may be a mapping from classes, in which the key None stands for the rest.
    """
    names = [field.name for field in fields(Decoding)]
    if strangers := sorted(set(options) - set(names)):
        known = [*names, *(field.name for field in fields(Rules))]
        raise unknown("option", strangers[0], [n for n in known if n != "class_sensitivities"])
    if isinstance(sensitivity := options.get("sensitivity"), Mapping):
        options["sensitivity"] = sensitivity.get(None)
        options["class_sensitivities"] = {k: s for k, s in sensitivity.items() if k is not None}
    if isinstance(grammar := options.get("grammar"), str | PathLike):
        from kcat.io.grammar import read_grammar

        options["grammar"] = read_grammar(as_path("grammar", grammar))
    elif not isinstance(grammar, Grammar | None):
        raise KcatError(f"the grammar must be the path of a table, not {grammar!r}")
    return Decoding(**{name: value for name, value in options.items() if value is not None})
