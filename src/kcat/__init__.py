"""Learn to recognise everyday sounds from a few labelled examples.

`kcat.train("sounds/")` and `kcat.load("model.h5")` give a `Recogniser`; see `kcat.api`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kcat.api import Change, Clip, Event, KcatError, Listener, Onset, Recogniser, load, train

__version__ = "0.1.0"
__all__ = [
    "Change",
    "Clip",
    "Event",
    "KcatError",
    "Listener",
    "Onset",
    "Recogniser",
    "load",
    "train",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command line starts without numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'kcat' has no attribute '{name}'")
    return getattr(import_module("kcat.api"), name)
