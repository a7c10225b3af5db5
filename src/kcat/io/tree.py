"""Walking a folder as a user sees it."""

import os
from collections.abc import Iterator
from pathlib import Path

_STRAY = (".", "~$", "__MACOSX", "@eaDir", "__pycache__")


def walk(folder: Path) -> Iterator[str]:
    """Files, and folders with a final slash. Links are followed, unless they lead back up."""
    return _walk(folder, "", (folder.resolve(),))


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    with os.scandir(folder) as found:
        entries = [entry for entry in found if not entry.name.startswith(_STRAY)]
    for entry in entries:
        if not (Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()):
            yield prefix + entry.name
            continue
        real = Path(entry).resolve()
        if not any(parent.is_relative_to(real) for parent in above):
            yield (inside := f"{prefix}{entry.name}/")
            yield from _walk(Path(entry), inside, (*above, real))
