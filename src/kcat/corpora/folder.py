"""Writing a corpus into a folder that may hold an earlier run, and the user's own files too."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from kcat.core.errors import KcatError
from kcat.io.atomic import write_text

_ASIDE = ".old"


@contextmanager
def rewriting(
    folder: Path, pattern: str, *, inputs: Iterable[Path] = (), note: tuple[str, str] | None = None
) -> Iterator[None]:
    """Clear the files that `pattern` matches, one level deep at most; a failure restores them.

    `note` is the name and the text of a file that says what the folder holds. Matching files
    with no such note beside them are not from an earlier run, so they are refused.
    """
    if folder.exists() and not folder.is_dir():
        raise KcatError(f"{folder}: this is a file, not a folder")
    if note:
        pattern += f"|{re.escape(note[0])}"
    old = _matching(folder, pattern)
    read = {path.resolve() for path in inputs} if old else set()
    for file in old:
        if file.resolve() in read:
            raise KcatError(f"{file}: this is an input too, and would be overwritten")
    if old and note and not (folder / note[0]).is_file():
        raise KcatError(f"{old[0]}: this command did not make it; choose another folder")

    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    aside = Path(mkdtemp(prefix=".", suffix=_ASIDE, dir=folder))
    places = {file: aside / str(number) for number, file in enumerate(old)}
    try:
        for file, place in places.items():
            shutil.move(file, place)
        if note:
            write_text(folder / note[0], note[1])
        yield
    except BaseException:
        for file in _matching(folder, pattern):
            if file not in places:
                old.append(file)
                file.unlink()
        for file, place in places.items():
            if place.exists():
                shutil.move(place, file)
        raise
    finally:
        shutil.rmtree(aside)
        for parent in [*{file.parent for file in old} - {folder}, *([] if existed else [folder])]:
            with suppress(OSError):  # it is not empty
                parent.rmdir()


def was_interrupted(folder: Path) -> bool:
    """Whether a process was killed while it rewrote the folder."""
    return any(folder.glob(f".*{_ASIDE}"))


def _matching(folder: Path, pattern: str) -> list[Path]:
    found = sorted([*folder.glob("*"), *folder.glob("*/*")])
    return [
        path
        for path in found
        if re.fullmatch(pattern, path.relative_to(folder).as_posix()) and path.is_file()
    ]
