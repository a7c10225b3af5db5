"""Finding the audio that a table names, where it is not at that path from the table."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from kcat.core.errors import KcatError, some
from kcat.core.names import NameIndex
from kcat.core.options import option
from kcat.io.audio import is_audio_name
from kcat.io.tree import walk

Alias: TypeAlias = Callable[[str], str | None]
"""Gives the name that a table has for a file, from the file's own name, if it has one."""

METADATA = re.compile(r"meta(data)?|annotations?|ground[_-]?truth|evaluation_setup", re.IGNORECASE)
"""What a folder of tables is called."""
_TABLES = re.compile(rf"(.*[._ -])?({METADATA.pattern}|labels|lists|csvs?)", re.IGNORECASE)
_AUDIO = re.compile(r"(.*[._ -])?(audios?|wavs?|clips|recordings)|audio[._ -].*", re.IGNORECASE)
_FOLD = re.compile(r"fold\d+")
_SAMPLE = 50
"""Names that are tried as they are written, before any folder is listed."""

_given: ContextVar[Path | None] = ContextVar("audio", default=None)


@contextmanager
def audio_in(folder: Path | None) -> Iterator[None]:
    """Within the block, label files find their audio at any depth below `folder`."""
    if folder and not folder.is_dir():
        raise KcatError(f"{option('audio', folder)}: no such folder")
    token = _given.set(folder and folder.resolve())
    try:
        yield
    finally:
        _given.reset(token)


@dataclass(frozen=True)
class Found:
    folder: Path
    """What the names are relative to."""
    files: dict[str, str] = field(default_factory=dict)
    """The path below the folder of each name that was looked for and found."""
    doubt: str = ""
    """Why nothing was chosen, where several files would fit."""


def locate(names: Sequence[str], folder: Path, table: str, alias: Alias | None = None) -> Found:
    """The audio of a table called `table`, without its ending, in `folder`."""
    if (found := in_given_folder(names, alias)) and found.files:
        return found
    sample = names[:: len(names) // _SAMPLE + 1]
    exact = alias is None and all(map(is_audio_name, names))
    if exact and any(os.path.lexists(folder / name) for name in sample):
        return Found(folder)
    relative = [name for name in names if not name.startswith(("/", "../"))]
    if found:
        beside = _look(relative, folder, _named_folders(relative), alias)
        return beside if beside.files else found
    best = Found(folder)
    for rivals in _nearby(relative, folder, table, alias) if relative else ():
        try:
            chosen = _best(list(rivals))
        except KcatError as error:
            return Found(folder, doubt=f"{error}; name the right folder with {option('audio')}")
        if chosen and len(chosen.files) > len(best.files):
            best = chosen
        if 2 * len(best.files) >= len(relative):
            break
    # A file that is there as written is never passed over for one of its name elsewhere.
    return Found(folder) if _loses_files(best, folder, sample) else best


def in_given_folder(names: Sequence[str], alias: Alias | None = None) -> Found | None:
    """None unless `audio_in` names a folder."""
    folder = _given.get()
    return _look(names, folder, None, alias) if folder and names else None


def local_names(paths: Set[str], folder: Path) -> dict[str, str]:
    """Names below `folder` for paths that may be from another machine.

    Each is the longest end of its path that is there, or else the shortest that no other shares.
    """
    ends = {}
    for path in paths:
        parts = path.replace("\\", "/").split("/")
        ends[path] = ["/".join(parts[at:]) for at in range(len(parts))]
    sharing = Counter(end for candidates in ends.values() for end in set(candidates))
    names = {}
    for path, candidates in ends.items():
        unique = [end for end in candidates if sharing[end] == 1] or candidates[:1]
        names[path] = next((end for end in unique if os.path.lexists(folder / end)), unique[-1])
    return names


def _loses_files(found: Found, folder: Path, names: Iterable[str]) -> bool:
    return found.folder != folder and any(map(os.path.isfile, map(folder.joinpath, names)))


def _nearby(
    names: Sequence[str], here: Path, table: str, alias: Alias | None
) -> Iterator[Iterator[Found]]:
    """What is in the places where data sets keep audio, as sets of rivals, the likeliest first."""
    named = _named_folders(names)

    def inside(folders: Iterable[Path]) -> Iterator[Found]:
        return (_look(names, folder, named, alias) for folder in dict.fromkeys(folders))

    yield inside([here])
    mirror = _mirror(here)
    # Beside any other folder may lie another project's recordings, with the same names.
    above = [here.parent] if _TABLES.fullmatch(here.name) else []
    homes = mirror + [
        folder
        for base in (here, *above)
        for folder in _subfolders(base)
        if _AUDIO.fullmatch(folder.name)
    ]
    yield inside(
        [folder / table for folder in (here, *homes)]
        + [folder for folder in homes if table in re.split(r"[._ -]", folder.name)]
    )
    yield inside(homes)
    folds = [folder.name for folder in _subfolders(here) if _FOLD.fullmatch(folder.name)]
    yield (_look(names, folder, folds, alias) for folder in [here])
    yield inside(above)
    if mirror and not METADATA.fullmatch(here.name):
        yield inside(_subfolders(mirror[0]))
    else:
        yield (_look(names, folder, None, alias) for folder in dict.fromkeys(homes))


def _mirror(folder: Path) -> list[Path]:
    """`audio/train` for `metadata/train`, if that is what the folder is called."""
    for above in (folder, *folder.parents[:2]):
        if METADATA.fullmatch(above.name):
            return [above.with_name("audio") / folder.relative_to(above)]
    return []


def _best(rivals: list[Found]) -> Found | None:
    """The one with the most files. Of `weak` and its copy `weak_16k`, it is `weak`."""
    most = max((len(found.files) for found in rivals), default=0)
    if not most:
        return None
    best = sorted((f for f in rivals if len(f.files) == most), key=lambda found: found.folder)
    if not all(str(found.folder).startswith(f"{best[0].folder}_") for found in best[1:]):
        raise KcatError(f"the audio could be in {some(str(found.folder) for found in best)}")
    return best[0]


def _named_folders(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names}


def _subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """None for a folder that is absent or closed to the user: nobody asked for it."""
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _look(
    names: Sequence[str], folder: Path, within: Iterable[str] | None, alias: Alias | None
) -> Found:
    """The names' files among those right inside the subfolders `within`, or else at any depth."""
    if within is None:
        below = list(walk(folder)) if folder.is_dir() else []
    else:
        below = [f"{sub}/{e.name}".lstrip("/") for sub in within for e in _entries(folder / sub)]
    files = sorted(filter(is_audio_name, below))
    return Found(folder, _matches(names, files, alias, str(folder)) if files else {})


def _matches(
    names: Sequence[str], files: Sequence[str], alias: Alias | None, origin: str
) -> dict[str, str]:
    """Each name's file: by the end of its path, with or without an extension, or by its alias."""
    meant: dict[str, list[str]] = {}
    for file in files:
        other = alias(file.rpartition("/")[2]) if alias else None
        for name in {file, file.rpartition(".")[0], other or file}:
            meant.setdefault(name, []).append(file)
    index, found = NameIndex(meant, origin), {}
    for name in names:
        if (known := index.find(name)) is not None:
            if len(candidates := meant[known]) > 1 and known not in candidates:
                raise KcatError(f"'{name}' is ambiguous: {origin} has {some(candidates)}")
            found[name] = known if known in candidates else candidates[0]
    # `a/1.wav` and `b/1.wav` both end in `1.wav`, which cannot be both.
    claims = Counter(found.values())
    return {
        name: file for name, file in found.items() if claims[file] == 1 or file.startswith(name)
    }
