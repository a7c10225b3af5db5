"""Users' options: how messages name them, and checks of their values."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from kcat.core.errors import KcatError

_as_flags = ContextVar("as_flags", default=False)


@contextmanager
def named_as_flags() -> Iterator[None]:
    """Within the block, messages name options as the command line spells them."""
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)


def are_flags() -> bool:
    """Whether this is within `named_as_flags`."""
    return _as_flags.get()


def option(name: str, value: object = None) -> str:
    """An option, and perhaps a value for it, as the caller would write it.

    `option("skip_bad", True)` is `skip_bad=True` in Python, and `--skip-bad` in a command.
    """
    if not are_flags():
        return name if value is None else f"{name}={value!r}"
    flag = ("--no-" if value is False else "--") + name.replace("_", "-")
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"


def pop_fields(options: dict[str, Any], settings: Any) -> dict[str, Any]:
    """Remove and return the options that are named like the fields of a dataclass."""
    return {f.name: options.pop(f.name) for f in fields(settings) if f.name in options}


def require_whole(name: str, value: object, least: int) -> None:
    """Refuse anything but None or a whole number from `least`."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise KcatError(f"{option(name)} is {value!r}; it must be a whole number from {least}")


def require_positive(name: str, value: object, most: float = math.inf) -> None:
    """Refuse anything but None or a number above 0 and up to `most`."""
    if value is not None and not (isinstance(value, Real) and 0 < float(value) <= most):
        limit = f", and at most {most:g}" if most < math.inf else ""
        raise KcatError(f"{option(name)} is {value!r}; it must be a number above 0{limit}")


def require_switches(**values: object) -> None:
    """Refuse anything but None, true or false. A text such as "no" would count as true."""
    for name, value in values.items():
        if not (value is None or (isinstance(value, Hashable) and value in {True, False})):
            raise KcatError(f"{option(name)} is {value!r}; it must be True or False")


def as_path(name: str, value: object) -> Path:
    """Refuse anything that names no file, such as "", which `Path` takes for the current folder."""
    text = fspath(value) if isinstance(value, PathLike) else value
    if not (isinstance(text, str) and text and "\0" not in text):
        raise KcatError(f"{option(name)} is {value!r:.80}; it must be a path")
    return Path(text)
