"""kcat's HDF5 files: dataclasses as groups, arrays and lists as datasets, scalars as attributes.

The layout follows the dataclasses' fields, so renaming a stored field changes the file format.
A field with a default may be absent from a file, which is how formats grow.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from kcat.core.errors import KcatError
from kcat.io.atomic import replacing
from kcat.io.labels.beside import stem_of

FORMAT_VERSION = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"

T = TypeVar("T")


def is_hdf5(path: Path) -> bool:
    """Whether a file starts as HDF5 files do, or is named as one."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() in (".h5", ".hdf5") or file.read(8) == _SIGNATURE


def require_replaceable(path: Path) -> None:
    """Refuse to put an HDF5 file in the place of a folder, or of a table or a track."""
    if path.is_dir() or (path.exists() and stem_of(path.name) and not is_hdf5(path)):
        raise KcatError(f"{path}: cannot write it: it exists and is no HDF5 file")


@contextmanager
def create(path: Path, kind: str) -> Iterator[h5py.File]:
    """A new kcat file, which takes its name only when whole."""
    # Through a Python file, a full disk is an OSError. HDF5's own driver can crash on closing.
    with replacing(path) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs["kind"] = kind
        file.attrs["format_version"] = FORMAT_VERSION
        yield file


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """A kcat file of a version that this release reads. Readers take no lock."""
    if not path.is_file():
        raise KcatError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}")
    with path.open("rb") as raw:
        if raw.read(8) != _SIGNATURE:
            raise KcatError(f"{path}: not an HDF5 file")
    try:
        with h5py.File(path, "r", locking=False) as file:
            if "kind" not in file.attrs or "format_version" not in file.attrs:
                raise KcatError(f"{path}: an HDF5 file, but not one of kcat's")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise KcatError(
                    f"{path}: written by a newer kcat (format {version}; this one reads up to "
                    f"{FORMAT_VERSION}); upgrade kcat"
                )
            yield file
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise KcatError(f"{path}: a truncated or damaged HDF5 file: {error}") from error


def kind_of(path: Path) -> str:
    with opened(path) as file:
        return str(file.attrs["kind"])


def require_kind(path: Path, file: h5py.File, kinds: list[str], wanted: str) -> str:
    if (kind := str(file.attrs["kind"])) not in kinds:
        raise KcatError(f"{path}: expected {wanted}, but this file's kind is '{kind}'")
    return kind


def save(path: Path, kind: str, value: Any) -> None:
    with create(path, kind) as file:
        put(file, value)


def load(path: Path, classes: Mapping[str, type[T]], wanted: str) -> T:
    """The value in a file, as the class that `classes` names for the file's kind."""
    with opened(path) as file:
        return get(file, classes[require_kind(path, file, list(classes), wanted)])


def put(group: h5py.Group, value: Any) -> None:
    """Store a dataclass. Its tuples hold strings, numbers or dataclasses."""
    for field in fields(value):
        item = getattr(value, field.name)
        if is_dataclass(item):
            put(group.create_group(field.name), item)
        elif isinstance(item, tuple) and item and is_dataclass(item[0]):
            for index, member in enumerate(item):
                put(group.create_group(f"{field.name}/{index}"), member)
        elif isinstance(item, tuple) and item and isinstance(item[0], str):
            group.create_dataset(field.name, data=item, dtype=h5py.string_dtype())
        elif isinstance(item, tuple | np.ndarray):
            group.create_dataset(field.name, data=item)
        elif item is not None:
            group.attrs[field.name] = item


def get(group: h5py.Group, cls: type[T]) -> T:
    """Read back what `put` stored."""
    values = {}
    for name, hint in get_type_hints(cls).items():
        optional = get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint)
        hint = get_args(hint)[0] if optional else hint
        if name in group.attrs:
            values[name] = hint(group.attrs[name])
        elif name in group:
            values[name] = _member(group[name], hint)
        elif optional:
            values[name] = None
    return cls(**values)


def _member(node: Any, hint: Any) -> Any:
    if get_origin(hint) is not tuple:
        return get(node, hint) if isinstance(node, h5py.Group) else node[()]
    if isinstance(node, h5py.Group):
        return tuple(get(node[str(index)], get_args(hint)[0]) for index in range(len(node)))
    return tuple((node.asstr() if h5py.check_string_dtype(node.dtype) else node)[()].tolist())
