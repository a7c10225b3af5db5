"""Writing a corpus into a folder that may hold an earlier run, and the user's files too."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from kcat.core.errors import CannotWrite, KcatError
from kcat.io import outputs, receipts, upgrade
from kcat.io.atomic import TEMPORARY, writing
from kcat.io.files import identity_of
from kcat.io.lock import locked
from kcat.io.outputs import FolderKind

_WORK = f".kcat{TEMPORARY}"


def require_apart(folder: Path, source: Path) -> None:
    """Refuse to put tables at the top of their source, which they would then label."""
    if source.is_dir() and identity_of(folder) == identity_of(source):
        raise KcatError(f"{folder}: this is the source itself; give the tables their own folder")


def require_replaceable(folder: Path, kind: FolderKind, names: Iterable[str]) -> None:
    """Refuse before work starts what `rewriting` would refuse at its end, for these files."""
    if upgrade.kind_of_folder(folder) == kind:  # its files may turn out to equal the new ones
        return
    receipt = receipts.read(folder / receipts.OF_FOLDER)
    for name in names:
        outputs.current().require_replaceable(folder / name, kind, receipt.get(name, {}))


@contextmanager
def rewriting(folder: Path, kind: FolderKind) -> Iterator[Path]:
    """Yields an empty hidden folder, whose files replace the earlier run's if the block ends well.

    Until then the earlier run stays whole. What a killed run left behind, the next one deletes.
    """
    if folder.exists() and not folder.is_dir():
        raise KcatError(f"{folder}: this is a file, not a folder")
    staging = folder / _WORK / "new"
    with _locked(folder):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            staging.mkdir()
            yield staging
            with writing(folder):
                _publish(staging, folder, kind)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other runs out, and leave nothing behind."""
    lock, existed = folder / _WORK / "lock", folder.exists()
    lock.parent.mkdir(parents=True, exist_ok=True)
    stack = ExitStack()
    stack.enter_context(locked(lock, f"{folder}: another command is writing to this folder"))
    try:
        with stack:
            yield
    finally:
        with suppress(OSError):  # another run has begun, or the folder holds the output
            lock.unlink(missing_ok=True)
            lock.parent.rmdir()
            if not existed:
                folder.rmdir()


def _publish(staging: Path, folder: Path, kind: FolderKind) -> None:
    guard, receipt_file = outputs.current(), folder / receipts.OF_FOLDER
    earlier = receipts.read(receipt_file)
    written: receipts.Receipt = {
        file.relative_to(staging).as_posix(): {receipts.digest_of(file): kind}
        for file in sorted(staging.rglob("*"))
        if file.is_file()
    }
    for name, digests in written.items():
        if os.path.lexists(file := folder / name) and not file.is_file():
            raise CannotWrite(file, "it exists and is no regular file")
        if file.is_file() and receipts.digest_of(file) not in digests:  # else nothing is lost
            guard.require_replaceable(file, kind, earlier.get(name, {}))

    root = folder.resolve()
    stamped = {f.relative_to(root).as_posix() for f in guard.stamped if f.is_relative_to(root)}
    listed = stamped | {name for name, versions in earlier.items() if kind in versions.values()}
    obsolete = {
        name
        for name in listed - written.keys()
        if (folder / name).is_file()
        and not guard.objection(folder / name, kind, earlier.get(name, {}))
    }
    # Tables go first and come last, so that none is ever found beside another run's audio.
    leaving = [folder / name for name in sorted({*obsolete, *written}, key=_tables_last)][::-1]
    for file in filter(Path.is_file, leaving):
        guard.require_no_input(file)
    for parent in {(folder / name).parent for name in written}:
        parent.mkdir(parents=True, exist_ok=True)

    receipts.write(receipt_file, earlier, written)
    for file in leaving:
        file.unlink(missing_ok=True)
    for name in sorted(written, key=_tables_last):
        shutil.move(staging / name, folder / name)
    other_kinds = {name: earlier[name] for name in earlier.keys() - listed - written.keys()}
    receipts.write(receipt_file, other_kinds, written)
    for parent in {(folder / name).parent for name in obsolete}:
        with suppress(OSError):  # it is not empty
            parent.rmdir()


def _tables_last(name: str) -> tuple[bool, str]:
    return name.endswith(".tsv"), name
