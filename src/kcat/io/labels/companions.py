"""The groups and folds that a data set keeps apart from its table of labels."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kcat.core.errors import KcatError
from kcat.io.labels.listing import Listing

SETUP = "evaluation_setup"
"""The folder of a TAU or TUT set that lists the clips of each fold."""
YOUTUBE_CLIP = re.compile(r"Y([\w-]{11})_[\d.]+_[\d.]+\.wav")
"""What DESED calls a clip: its video, and the times at which it was cut."""

_FOLD_LIST = re.compile(r"fold(\d+)_(train|test|evaluate)\.(csv|txt)")
_METAS = ("meta.csv", "meta.txt")


def completed(listing: Listing, read: Callable[[Path], Listing]) -> Listing:
    """The listing with what its set says elsewhere. `read` gives any other table as it stands."""
    path, names = listing.path.absolute(), listing.names
    if not names:
        return listing
    if not any(listing.groups or ()):
        if path.parent.name == SETUP and (meta := meta_in(path.parent.parent)):
            return _with_locations(listing, read(meta))
        if path.parent.name == "FSD50K.ground_truth":
            info = f"FSD50K.metadata/{path.stem}_clips_info_FSD50K.json"
            return _with_uploaders(listing, path.parent.parent / info)
        if YOUTUBE_CLIP.fullmatch(names[0]):
            videos = map(YOUTUBE_CLIP.fullmatch, names)
            return replace(listing, groups=[video[1] if video else "" for video in videos])
    if path.name in _METAS and listing.folds is None:
        return _with_folds(listing, fold_lists(path.parent, "evaluate"), read)
    return listing


def meta_in(top: Path) -> Path | None:
    """The table of all the clips of a TAU or TUT set."""
    return next((top / name for name in _METAS if (top / name).is_file()), None)


def fold_lists(top: Path, part: str) -> dict[str, Path]:
    """The list of one part, such as `train`, of each fold of a TAU or TUT set."""
    found = ((_FOLD_LIST.fullmatch(path.name), path) for path in sorted((top / SETUP).glob("*")))
    return {match[1]: path for match, path in found if match and match[2] == part}


def _with_locations(listing: Listing, meta: Listing) -> Listing:
    places = dict(zip(meta.names or (), meta.groups or (), strict=False))
    groups = [places.get(name, "") for name in listing.names or ()]
    return replace(listing, groups=groups, companions=(meta.path,))


def _with_folds(
    listing: Listing, lists: dict[str, Path], read: Callable[[Path], Listing]
) -> Listing:
    """A clip's fold is the one that tests it, if the folds test every clip."""
    if len(lists) < 2:
        return listing
    folds = {name: fold for fold, path in lists.items() for name in read(path).names or ()}
    if not folds.keys() >= set(names := listing.names or ()):
        return listing
    return replace(listing, folds=[folds[n] for n in names], companions=tuple(lists.values()))


def _with_uploaders(listing: Listing, info: Path) -> Listing:
    """One uploader's clips sound alike, which is why FSD50K's evaluation set has others'."""
    if not info.is_file():
        return listing
    try:
        uploaders = {name: str(c["uploader"]) for name, c in json.loads(info.read_bytes()).items()}
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        raise KcatError(f"{info}: it does not give each clip's uploader") from None
    groups = [uploaders.get(name, "") for name in listing.names or ()]
    return replace(listing, groups=groups, companions=(info,))
