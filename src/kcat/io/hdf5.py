"""kcat's HDF5 files: dataclasses as groups, arrays and lists as datasets, scalars as attributes.

The layout follows the dataclasses' fields, so their names are the file format. A file is read as a
tree of dicts, brought up to the present version by its kind's migrations, and only then built into
dataclasses. A new field with a default needs no migration.

Since version 2, HDF5's checksums cover all that is read: its 1.10 layout has them for metadata and
attributes, and datasets carry Fletcher-32. Strings have a fixed length, as those of variable length
lie in a heap that has no checksum.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Generic, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

import h5py
import numpy as np
from numpy.typing import NDArray

from kcat.core.errors import KcatError
from kcat.io.atomic import replacing

FORMAT_VERSION = 2
_SIGNATURE = b"\x89HDF\r\n\x1a\n"

T = TypeVar("T")
Tree: TypeAlias = dict[str, Any]
"""A group of a file: its attributes, datasets and subgroups by name."""

TRANSIENT = {"stored": False}
"""The metadata of a dataclass field that is not written to the file."""


@dataclass(frozen=True)
class Kind(Generic[T]):
    """One kind of file, and the dataclass that it holds."""

    name: str
    cls: type[T]
    migrations: Mapping[int, Callable[[Tree], None]] = field(default_factory=dict)
    """For version n, the function that changes a tree in place into one of version n + 1."""


def is_hdf5(path: Path) -> bool:
    """Whether a file starts as HDF5 files do, or is named as one."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() in (".h5", ".hdf5") or file.read(8) == _SIGNATURE


@contextmanager
def create(path: Path, kind: str) -> Iterator[h5py.File]:
    """A new kcat file, which takes its name only when whole."""
    # Through a Python file, a full disk is an OSError. HDF5's own driver can crash on closing.
    # There is no chunk cache, as h5py ignores an error in flushing one.
    with (
        replacing(path) as partial,
        partial.open("w+b") as raw,
        h5py.File(raw, "w", libver=("v110", "v110"), rdcc_nbytes=0) as file,
    ):
        file.attrs["kind"] = _fixed_length(kind)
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
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> KcatError:
    return KcatError(f"{path}: a truncated or damaged HDF5 file: {cause}")


def kind_of(path: Path) -> str:
    with opened(path) as file:
        return str(_decoded(file.attrs["kind"]))


def save(path: Path, kind: Kind[T], value: T) -> None:
    with create(path, kind.name) as file:
        put(file, value, kind.cls)


def load(path: Path, kinds: Iterable[Kind[T]], wanted: str) -> T:
    """The value in a file of one of these kinds. `wanted` describes them, for the error."""
    with opened(path) as file:
        return read(path, file, kinds, wanted)


def read(
    path: Path, file: h5py.File, kinds: Iterable[Kind[T]], wanted: str, skip: Collection[str] = ()
) -> T:
    """Like `load`, from an open file, and without the datasets named in `skip`."""
    name = _decoded(file.attrs["kind"])
    if not (kind := next((kind for kind in kinds if kind.name == name), None)):
        raise KcatError(f"{path}: expected {wanted}, but this file's kind is '{name}'")
    tree = _tree(file, skip)
    for version in range(tree["format_version"], FORMAT_VERSION):
        if migrate := kind.migrations.get(version):
            migrate(tree)
    value: T = _build(tree, kind.cls)
    return value


def rename(tree: Tree, **names: str) -> None:
    """For migrations: `rename(tree, old="new")`. A name that the tree lacks is passed over."""
    tree.update({new: tree.pop(old) for old, new in names.items() if old in tree})


def put(group: h5py.Group, value: Any, cls: type) -> None:
    """Store a dataclass of exactly the class `cls`. Tuples hold strings, numbers or dataclasses."""
    if type(value) is not cls:
        raise KcatError(f"cannot store a {type(value).__name__}: it would load as a {cls.__name__}")
    for name, hint in _stored_fields(cls).items():
        item, (hint, _) = getattr(value, name), _without_none(hint)
        if is_dataclass(item):
            put(group.create_group(name), item, hint)
        elif isinstance(item, tuple) and item and is_dataclass(item[0]):
            for index, member in enumerate(item):
                put(group.create_group(f"{name}/{index}"), member, get_args(hint)[0])
        elif isinstance(item, tuple) and item and isinstance(item[0], str):
            # Compression removes the padding of the shorter strings.
            group.create_dataset(name, data=_fixed_length(item), compression=1, fletcher32=True)
        elif isinstance(item, tuple | np.ndarray):
            group.create_dataset(name, data=item, fletcher32=True)
        elif item is not None:
            group.attrs[name] = _fixed_length(item) if isinstance(item, str) else item


def _fixed_length(text: str | tuple[str, ...]) -> NDArray[np.bytes_]:
    encoded = np.array(text.encode() if isinstance(text, str) else [t.encode() for t in text])
    return encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize))


def _decoded(attribute: Any) -> Any:
    return attribute.decode() if isinstance(attribute, bytes) else attribute


def _tree(group: h5py.Group, skip: Collection[str] = ()) -> Tree:
    tree = {name: _decoded(group.attrs[name]) for name in group.attrs}
    for name in group:  # `items` would give None for a damaged member, and not raise
        if isinstance(node := group[name], h5py.Group):
            tree[name] = _tree(node)
        elif name not in skip:
            tree[name] = (node.asstr() if h5py.check_string_dtype(node.dtype) else node)[()]
    return tree


def _build(node: Any, hint: Any) -> Any:
    """A value of the type `hint`, from what `put` stored of it."""
    if get_origin(hint) is tuple:
        if isinstance(node, dict):
            return tuple(_build(node[str(index)], get_args(hint)[0]) for index in range(len(node)))
        return tuple(node.tolist())
    if not isinstance(node, dict):
        return node if isinstance(node, np.ndarray) else hint(node)
    values = {}
    for name, member in _stored_fields(hint).items():
        member, optional = _without_none(member)
        if name in node:
            values[name] = _build(node[name], member)
        elif optional:
            values[name] = None
    return hint(**values)


def _stored_fields(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {each.name: hints[each.name] for each in fields(cls) if each.metadata != TRANSIENT}


def _without_none(hint: Any) -> tuple[Any, bool]:
    """`X` of the type `X | None`, and whether the type was of that form."""
    optional = get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint)
    return get_args(hint)[0] if optional else hint, optional
