"""A text file's lines, read once however many formats look at them."""

import re
from functools import cached_property, partial
from pathlib import Path

from kcat.core import limits
from kcat.core.errors import KcatError

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class NotLabels(KcatError):
    """A file in none of the label formats, as opposed to a label file with a fault."""


class Text:
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def lines(self) -> list[str]:
        """With their line ends, which are all `\\n`."""
        lines = []
        with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for line in iter(partial(file.readline, limits.LINE_LENGTH + 1), ""):
                lines.append(line)
                if len(line) > limits.LINE_LENGTH and line[-1] != "\n":
                    break
        whole = "".join(lines)
        if bad := _NOT_TEXT.search(whole):
            number = whole.count("\n", 0, bad.start()) + 1
            cause = "a NUL character" if bad[0] == "\0" else "bytes that are not UTF-8"
            raise NotLabels(
                f"{self.path}:{number}: holds {cause}; save it as UTF-8 text "
                "(in a spreadsheet, as 'CSV UTF-8')"
            )
        if lines and len(lines[-1].rstrip("\n")) > limits.LINE_LENGTH:
            raise NotLabels(
                f"{self.path}:{len(lines)}: the line is longer than the limit of "
                f"{limits.LINE_LENGTH:,} characters"
            )
        return lines

    @cached_property
    def first(self) -> str:
        """The first line that is not blank, stripped."""
        return next(filter(None, map(str.strip, self.lines)), "")

    def numbered(self) -> list[tuple[int, str]]:
        """The lines that are not blank, stripped, each after its number."""
        return [(n, line) for n, line in enumerate(map(str.strip, self.lines), 1) if line]
