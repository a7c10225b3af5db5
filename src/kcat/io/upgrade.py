"""Recognising the outputs of kcat 0.1.0, which wrote no receipts.

No file is recognised by its content, which cannot show that nobody has edited it.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from kcat.io import receipts
from kcat.io.provenance import digest_of_outputs, files_in, stamp_of

_FOLDERS = {
    "database": (
        ("train.tsv", "test.tsv", "dict.tsv"),
        r"(fold\d+/)?(train|test|dict)\.tsv|leaks\.tsv|skipped\.txt",
    ),
    "variants": (("train.tsv", "dict.tsv"), r"(train|dict)\.tsv"),
    "mixtures": (("SIMULATED.md",), r"mix\d+\.(wav|flac)|events\.tsv|SIMULATED\.md"),
    "synthetic": (
        ("SYNTHETIC.md",),
        r"audio/[a-z-]+-\d+\.wav|background\.wav|(labels|dict)\.tsv|SYNTHETIC\.md"
        r"|dictionaries/(metaclasses|indoors)\.tsv",
    ),
}
"""For each kind of folder, the files that it always had, and all the names that it could have."""


def kind_of_folder(folder: Path) -> str | None:
    """What a folder with no receipt seems to hold. That says nothing of any one file in it."""
    if not (folder / receipts.OF_FOLDER).exists():
        for kind, (always, _) in _FOLDERS.items():
            if all((folder / name).is_file() for name in always):
                return kind
    return None


def stamped(outputs: Sequence[tuple[Path, str]]) -> set[Path]:
    """The files of these outputs and kinds, if they are as a run with `--reuse` left them."""
    paths = [path for path, _ in outputs]
    if not paths or not (stamp := stamp_of(paths[0])).is_file():
        return set()
    if stamp.read_text("utf-8", "replace").splitlines()[1:] != [digest_of_outputs(paths)]:
        return set()
    return {
        file.resolve()
        for path, kind in outputs
        if kind not in _FOLDERS or kind_of_folder(path) == kind
        for file in files_in(path)
        if kind not in _FOLDERS
        or re.fullmatch(_FOLDERS[kind][1], file.relative_to(path).as_posix())
    }
