"""What an output was made from: for resuming a recipe."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kcat.core.errors import KcatError
from kcat.io.atomic import write_text
from kcat.io.files import hidden_beside, version_of

log = logging.getLogger(__name__)


@dataclass
class Provenance:
    """One run of a command. Its stamp, hidden beside the first output, digests all four fields."""

    command: str
    options: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]

    def is_current(self) -> bool:
        """Whether this very run made the outputs, and they are as it left them."""
        if not self.outputs or self.options.get("output", "") is None:  # results go to stdout
            return False
        expected = self._digests()
        if not self._stamp.is_file() or self._stamp.read_text("utf-8", "replace") != expected:
            return False
        log.info("%s is up to date", self.outputs[0])
        return True

    def record(self) -> None:
        if self.outputs and all(path.is_file() or path.is_dir() for path in self.outputs):
            write_text(self._stamp, self._digests())

    @property
    def _stamp(self) -> Path:
        return stamp_of(self.outputs[0])

    def _digests(self) -> str:
        # The headings tell this from a stamp of 0.1.0, which `upgrade` trusts as a receipt.
        return f"run {self.digest}\noutputs {digest_of_outputs(self.outputs)}\n"

    @cached_property
    def digest(self) -> str:
        """Of kcat's own code, the command, its options and its input, as first asked for."""
        code = sorted(Path(__file__).parents[1].rglob("*.py"))
        files = _digest(code + files_read(self.inputs))
        text = repr((self.command, sorted(self.options.items()), files))
        return hashlib.sha256(text.encode()).hexdigest()


def stamp_of(first_output: Path) -> Path:
    return hidden_beside(first_output.resolve(), ".stamp")


def files_in(output: Path) -> list[Path]:
    return [file for file in sorted([output, *output.rglob("*")]) if not file.is_dir()]


def digest_of_outputs(outputs: Iterable[Path]) -> str:
    return _digest([file for output in outputs for file in files_in(output)])


def files_read(inputs: Iterable[Path]) -> list[Path]:
    """The inputs, and the files that those among them that are tables or folders name."""
    return [file for path in inputs for file in _files_of(path)]


def _files_of(path: Path) -> Iterator[Path]:
    from kcat.io.source import files_of

    try:
        yield from files_of(path)
    except KcatError:  # no source but a dictionary, say; or a bad one, which the command will name
        yield path


def _digest(files: list[Path]) -> str:
    """Files by name, size and times of change, as reading hours of audio would cost too much."""
    digest = hashlib.sha256()
    for file in files:
        # A link's own place can be its label, and its target is its audio.
        digest.update(repr((file.absolute(), file.resolve(), version_of(file))).encode())
    return digest.hexdigest()
