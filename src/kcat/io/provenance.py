"""What an output was made from: for resuming a recipe, and for keeping inputs safe."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kcat.core.errors import KcatError
from kcat.io.atomic import write_text

log = logging.getLogger(__name__)


@dataclass
class Provenance:
    """One run of a command. Its stamp, hidden beside the first output, digests all four fields."""

    command: str
    options: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]

    def protect_inputs(self) -> None:
        """Refuse an output that is an input, or a file that an input table or folder names.

        Nor is audio ever an output: there, a pattern such as `*.wav` gave one argument too many.
        """
        existing = [output for output in self.outputs if output.is_file()]
        for output in existing:
            from kcat.io.audio import is_audio

            if any(file.exists() and output.samefile(file) for file in self._input_files):
                raise KcatError(f"{output}: this is an input too, and would be overwritten")
            if is_audio(output):
                raise KcatError(f"{output}: this is audio, and would be overwritten")
        if len({output.resolve() for output in self.outputs}) < len(self.outputs):
            raise KcatError(f"{self.outputs[-1]}: named for two outputs")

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
        output = self.outputs[0].resolve()
        return output.with_name(f".{output.name}.stamp")

    def _digests(self) -> str:
        written = [file for path in self.outputs for file in sorted([path, *path.rglob("*")])]
        return f"{self.digest}\n{_digest([f for f in written if not f.is_dir()])}\n"

    @cached_property
    def digest(self) -> str:
        """Of kcat's own code, the command, its options and its input, as first asked for."""
        code = sorted(Path(__file__).parents[1].rglob("*.py"))
        text = repr((self.command, sorted(self.options.items()), _digest(code + self._input_files)))
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def _input_files(self) -> list[Path]:
        return [file for path in self.inputs for file in _files_of(path)]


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
        stat = file.stat() if file.exists() else None
        facts = stat and (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        # A link's own place can be its label, and its target is its audio.
        digest.update(repr((file.absolute(), file.resolve(), facts)).encode())
    return digest.hexdigest()
