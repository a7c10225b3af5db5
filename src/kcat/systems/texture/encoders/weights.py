"""Reading an encoder's tensors from a safetensors file.

The file is a header's length, the header in JSON, and the tensors' bytes. The safetensors package
would copy each tensor for numpy, and has no bfloat16 there. Here they are mapped, so layers that
are not run take no memory, and all jobs share the others.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.files import Version, version_of

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LONGEST_HEADER = 100_000_000
"""Bytes, as the format has it."""


class Weights(NamedTuple):
    tensors: dict[str, Floats]
    digest: str
    """SHA-256 of the encoder's tensors as they are stored, by name. The decoder's are not read."""


def read(path: Path, prefix: str) -> Weights:
    """The tensors whose names start with `prefix`, named without it."""
    return _read(path, prefix, version_of(path))


@cache
def _read(path: Path, prefix: str, _version: Version | None) -> Weights:
    tensors, digest = {}, hashlib.sha256()
    with path.open("rb") as file:
        try:
            header = _header(file)
            start, data = file.tell(), np.memmap(file, mode="r")
            for name in sorted(name for name in header if name.startswith(prefix)):
                first, last = (start + offset for offset in header[name]["data_offsets"])
                if not start <= first <= last <= len(data):
                    raise ValueError(f"{name} lies outside it")
                tensors[name.removeprefix(prefix)] = _tensor(data[first:last], header[name])
                file.seek(first)  # as reading through the map would make every layer resident
                digest.update(file.read(last - first))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise KcatError(f"{path}: a truncated or damaged safetensors file: {error}") from error
    return Weights(tensors, digest.hexdigest())


def _header(file: BinaryIO) -> Any:
    if (length := int.from_bytes(file.read(8), "little")) > _LONGEST_HEADER:
        raise ValueError("it has no header")
    return json.loads(file.read(length))


def _tensor(data: Any, entry: dict[str, Any]) -> Floats:
    if (kind := entry["dtype"]) not in _TYPES:
        raise ValueError(f"it has {kind}, and kcat reads {', '.join(_TYPES)}")
    values = np.frombuffer(data, _TYPES[kind]).reshape(entry["shape"])
    # A bfloat16 is the upper half of a float32.
    return (values.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else values
