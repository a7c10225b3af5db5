"""What `record` says before and after the takes."""

import logging
import shlex
from pathlib import Path

from kcat.core.corpus import OTHERS
from kcat.core.names import class_key
from kcat.io.contents import Contents

log = logging.getLogger(__name__)

_ENOUGH = 5
"""Takes that give a usable model."""


def is_others(folder: Path) -> bool:
    return class_key(_named(folder).name) == OTHERS


def before(folder: Path, *, keys: bool) -> None:
    takes = _takes_in(folder)
    if takes and all("/" in name for name in takes):
        example = folder / takes[0].partition("/")[0]
        log.warning("%s holds folders of audio; to add to a class, name it: %s", folder, example)
    if keys and is_others(folder):
        log.info("Record a few minutes of the room's usual noises, and none of your sounds.")
    elif keys:
        log.info(
            "Record %s %d times or more, once in each take, from where kcat will listen.",
            *(_named(folder).name, _ENOUGH),
        )


def after(folder: Path, new: int) -> None:
    """How many takes the class has, and what to run next."""
    total, sounds = len(_takes_in(folder)), _named(folder).parent
    log.info("%s has %d take%s, %d new.", _named(folder).name, total, "s" * (total != 1), new)
    if not total:
        return
    if total < _ENOUGH and not is_others(folder):
        log.info("Record %d more: %s", _ENOUGH - total, _command("record", folder))
    if not any(is_others(path) for path in sounds.iterdir()):
        log.info("Record the room's other noises: %s", _command("record", sounds / OTHERS))
    log.info("When every sound has its folder: %s", _command("train", sounds, "model.h5"))


def _named(folder: Path) -> Path:
    """The folder by a path that ends in its name, as `.` does not."""
    return folder.resolve() if folder.name in ("", "..") else folder


def _takes_in(folder: Path) -> list[str]:
    return Contents.of(folder).audio if folder.is_dir() else []


def _command(*words: object) -> str:
    return shlex.join(["kcat", *map(str, words)])
