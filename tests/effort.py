"""Cheaper training of the texture system, for tests that are about something else."""

import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kcat.systems.texture.settings import DETECTOR, VERIFIER


@contextmanager
def reduced(mixtures, updates, /, **verifier):
    """One network with so many mixtures and updates, whatever the number of examples.

    Modules import the frozen settings by name, so their fields are changed in place.
    """
    detector = {"networks": 1, "least_effort": 1, "filter_mixtures": 10}
    detector |= {"mixtures": mixtures, "updates": updates}
    with ExitStack() as undo:
        for fields, changes in (vars(DETECTOR), detector), (vars(VERIFIER), verifier):
            undo.callback(fields.update, {name: fields[name] for name in changes})
            fields.update(changes)
        yield


def hasty():
    """Too little to find events with."""
    return reduced(8, 8, mixtures=1, mixture_range=(16, 16), negatives=200)


def modest():
    """Enough to find clear toy sounds."""
    return reduced(150, 300, mixtures=1, mixture_range=(64, 64), negatives=1000)


def in_commands(folder):
    """The `PYTHONPATH` with which the commands that a test starts make a modest effort."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(_HOOK)
    paths = [folder, Path(__file__).parent, *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.pathsep.join(map(str, paths))


_HOOK = """
import sys
if {"train", "train-texture", "crossval", "robot.py"} & set(sys.orig_argv):
    import effort
    (modest := effort.modest()).__enter__()
"""
