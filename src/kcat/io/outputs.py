"""The one rule for what an output may replace.

It replaces an empty file, or kcat's earlier output of the same kind that nobody has changed. With
`force` it replaces any file but an input. An HDF5 file states its kind, and any other output has a
receipt.
"""

import os
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from kcat.core.errors import CannotWrite, KcatError
from kcat.core.options import option
from kcat.io import atomic, receipts
from kcat.io.files import Identity, identity_of
from kcat.io.provenance import files_read

Hdf5Kind: TypeAlias = Literal["model", "features", "scores", "transform", "filters", "embeddings"]
"""The `kind` attribute of the file, but for models, whose attribute names their system."""
LabelKind: TypeAlias = Literal["results", "segments", "labels", "converted results"]
"""One file, or a folder of files that the command names through `claim`. The last two replace each
other, as only its source shows which of them `convert` writes."""
FolderKind: TypeAlias = Literal["database", "variants", "mixtures", "synthetic", "download"]
"""A folder that `corpora.folder` writes as a whole."""
FileKind: TypeAlias = Literal["reference", "grammar", "report", "page", "figure"]
Kind: TypeAlias = Hdf5Kind | LabelKind | FolderKind | FileKind


@dataclass
class Guard:
    """What one run reads and writes."""

    inputs: Sequence[Path] = ()
    force: bool = False
    stamped: Set[Path] = frozenset()
    """Files with no receipt that `upgrade.stamped` vouches for."""
    kinds: dict[Path, Kind] = field(default_factory=dict)
    """The outputs, by their resolved paths."""

    def require_replaceable(self, path: Path, kind: Kind, versions: receipts.Versions) -> None:
        """Apply the rule to one file. `versions` is what its receipt says of it."""
        if not path.is_file():
            return
        self.require_no_input(path)
        if not self.force and (objection := self.objection(path, kind, versions)):
            raise KcatError(
                f"{path}: it would be overwritten, but {objection}; move it, choose another "
                f"output, or give {option('force', True)}"
            )

    def require_no_input(self, path: Path) -> None:
        """Refuse an input, or a file that an input table or folder names."""
        if identity_of(path) in self._read:
            raise KcatError(f"{path}: this is an input too, and would be overwritten")

    def objection(self, path: Path, kind: Kind, versions: receipts.Versions) -> str | None:
        """Why an existing file is not for an output of this kind to replace, if it is not."""
        if not path.stat().st_size:
            return None
        if found := receipts.kind_of(path, versions) or _stated_kind(path):
            alike = found == kind or {found, kind} == {"labels", "converted results"}
            return None if alike else f"its kind is '{found}', not '{kind}'"
        if versions:
            return "it is no longer as kcat wrote it"
        if path.resolve() in self.stamped:
            return None
        return f"it is not known as kcat's output of the kind '{kind}'"

    def claim(self, path: Path, kind: Kind) -> None:
        """Check an output now, and again when it is written."""
        target = path.resolve()
        self.kinds[target] = kind
        if path.is_dir() and kind not in get_args(LabelKind):
            raise CannotWrite(path, "it is a folder")
        self.require_replaceable(path, kind, receipts.versions_of(target))

    def publish(self, partial: Path, target: Path) -> None:
        """Rename a finished file. Whenever the process dies, the receipt fits the file."""
        if kind := self.kinds.get(target):
            self.require_replaceable(target, kind, earlier := receipts.versions_of(target))
        if kind is None or (kind in get_args(Hdf5Kind) and _stated_kind(partial)):
            partial.replace(target)
            return
        receipt = receipts.beside(target)
        written: receipts.Receipt = {target.name: {receipts.digest_of(partial): kind}}
        receipts.write(receipt, {target.name: earlier}, written)
        partial.replace(target)
        if earlier:
            receipts.write(receipt, written)

    @cached_property
    def _read(self) -> set[Identity]:
        return set(map(identity_of, files_read(self.inputs)))


_guard: ContextVar[Guard | None] = ContextVar("guard", default=None)


def current() -> Guard:
    """The guard of the enclosing `guarded` block, or else one that knows of no input."""
    return _guard.get() or Guard()


@contextmanager
def guarded(
    outputs: Sequence[tuple[Path, Kind]],
    *,
    inputs: Sequence[Path] = (),
    force: bool = False,
    stamped: Set[Path] = frozenset(),
) -> Iterator[None]:
    """Apply the rule to these outputs before the block starts, and as it writes each of them.

    An error that befalls one of kcat's hidden files is reported under the first output's name.
    """
    guard = Guard(inputs, force, stamped)
    for path, kind in outputs:
        if path.resolve() in guard.kinds:
            raise KcatError(f"{path}: named for two outputs")
        if kind not in get_args(FolderKind):
            guard.claim(path, kind)
    outer_guard, outer_publisher = _guard.set(guard), atomic.publisher.set(guard.publish)
    try:
        yield
    except (CannotWrite, OSError) as error:
        if (folder := _folder_of_hidden(error.filename)) is None:
            raise
        cause = error.cause if isinstance(error, CannotWrite) else error
        raise CannotWrite(outputs[0][0] if outputs else folder, cause) from error
    finally:
        _guard.reset(outer_guard)
        atomic.publisher.reset(outer_publisher)


def claim(files: Iterable[Path], output: Path) -> None:
    """Guard the files that make up an output folder as that output is guarded."""
    guard = current()
    if kind := guard.kinds.get(output.resolve()):
        for file in files:
            guard.claim(file, kind)


def mark_as_results(output: Path) -> None:
    """Have the receipts of an output of labels say that those labels were detected."""
    kinds = current().kinds
    if kinds.get(target := output.resolve()) == "labels":
        kinds[target] = "converted results"


def _stated_kind(path: Path) -> str | None:
    from kcat.io import hdf5

    with suppress(KcatError):
        kind = hdf5.kind_of(path)
        return kind if kind in get_args(Hdf5Kind) else "model"
    return None


def _folder_of_hidden(filename: object) -> Path | None:
    """Where a temporary file or a receipt lies, whose name would mean nothing to the user."""
    if not isinstance(filename, str | os.PathLike):
        return None
    from_top = reversed([Path(filename), *Path(filename).parents])
    hidden = atomic.TEMPORARY, receipts.OF_FOLDER
    return next((path.parent for path in from_top if path.name.endswith(hidden)), None)
