"""A job's result as an npz file: its arrays, and JSON for what holds them.

Unlike a pickle, it can build no class but kcat's own dataclasses, named tuples and enumerations.
"""

import json
from collections import Counter
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from kcat.core.errors import KcatError
from kcat.io.atomic import replacing

_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, Counter)}


def save(path: Path, value: Any) -> None:
    arrays: list[Any] = []
    tree = json.dumps(_flatten(value, arrays)).encode()
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, *arrays, tree=np.frombuffer(tree, np.uint8))


def load(path: Path) -> Any:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return _rebuild(json.loads(arrays["tree"].tobytes()), arrays)
    except (BadZipFile, EOFError, ImportError, LookupError, TypeError, ValueError) as error:
        raise KcatError(f"{path}: a damaged result ({error}); delete it and run again") from error


def _flatten(value: Any, arrays: list[Any]) -> Any:
    """A JSON scalar, or a list of a tag and the parts. Arrays go to `arrays`."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays.append(value)
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if isinstance(value, Path):
        return ["path", str(value)]
    if kind in _COLLECTIONS.values():
        tag, parts = kind.__name__, value
    elif kind in _MAPPINGS.values():
        tag, parts = kind.__name__, value.items()
    elif not _is_kcat_value(kind):
        raise TypeError(f"a job cannot return a {kind.__qualname__}")
    else:
        tag = f"{kind.__module__}:{kind.__name__}"
        if is_dataclass(value):
            parts = [(f.name, getattr(value, f.name)) for f in fields(value) if f.init]
        else:
            parts = [value.value] if isinstance(value, Enum) else value
    return [tag, *(_flatten(part, arrays) for part in parts)]


def _rebuild(node: Any, arrays: Any) -> Any:
    if not isinstance(node, list):
        return node
    tag, parts = node[0], [_rebuild(part, arrays) for part in node[1:]]
    if tag in ("array", "scalar"):
        array = arrays[f"arr_{parts[0]}"]
        return array if tag == "array" else array[()]
    if tag == "path":
        return Path(*parts)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](parts)
    if tag in _MAPPINGS:
        return _MAPPINGS[tag](dict(parts))
    module, name = tag.split(":")
    kind: Any = module.startswith("kcat.") and getattr(import_module(module), name, None)
    if not _is_kcat_value(kind):
        raise TypeError(f"{tag} is not one of kcat's values")
    return kind(*parts) if issubclass(kind, tuple | Enum) else kind(**dict(parts))


def _is_kcat_value(kind: Any) -> bool:
    return (
        isinstance(kind, type)
        and kind.__module__.startswith("kcat.")
        and kind.__qualname__ == kind.__name__
        and (is_dataclass(kind) or issubclass(kind, tuple | Enum))
    )
