"""Every system, and the way from a name to a system or from a file to a model.

A system's folder has `system.py` with its `System` as `SYSTEM`, and `model.py` with the kinds of
file that it stores as `KINDS`. They are imported on demand, so decoding loads no training code.
"""

from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from kcat.core.errors import KcatError, unknown
from kcat.core.options import require_whole
from kcat.features.transform import Transform
from kcat.io import hdf5
from kcat.systems.base import Learned, Model, System, not_applicable

_FOLDERS = (
    "texture",
    "hmm",
    "knn",
    "perclass",
)
DEFAULT = "texture"
TRANSFORM = hdf5.Kind("transform", Transform)


def system_named(name: str, seed: int = 0, **options: Any) -> System:
    """A system with the given options, none of which may be one that it would ignore."""
    require_whole("seed", seed, 0)
    name, names = str(name).lower(), list[str]()
    for folder in _FOLDERS:
        candidate: type[System] = import_module(f"kcat.systems.{folder}.system").SYSTEM
        if system := candidate.named(name, seed, options):
            if options:
                raise not_applicable(min(options), name)
            return system
        names += candidate.NAMES
    if "-" not in name:
        raise unknown("system", name, names)
    classifiers = dict.fromkeys(known.partition("-")[0] for known in names if "-" in known)
    raise unknown("classifier", name.partition("-")[0], classifiers)


def kinds() -> Iterator[hdf5.Kind[Any]]:
    """The kinds of file that systems store: their models, and what their stages pass on."""
    for folder in _FOLDERS:
        yield from import_module(f"kcat.systems.{folder}.model").KINDS


def load_learned(path: Path) -> Learned:
    """A model, a transform, or anything else that a stage has learned."""
    learned: Learned = hdf5.load(
        path, chain([TRANSFORM], kinds()), "a model, a transform or filters"
    )
    return learned


def save_model(path: Path, model: Model) -> None:
    if not (kind := next((kind for kind in kinds() if type(model) is kind.cls), None)):
        raise KcatError(f"{path}: cannot write it: no system stores a {type(model).__name__}")
    hdf5.save(path, kind, model)


def load_model(path: Path) -> Model:
    model: Model = hdf5.load(path, (k for k in kinds() if issubclass(k.cls, Model)), "a model")
    return model
