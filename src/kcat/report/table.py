"""Tables as plain text, Markdown and LaTeX. Whatever a cell holds is shown, never obeyed."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

FALSE_ALARM_RATE = "FALSE_ALARMS_PER_HOUR"
_RATIOS = "SEGMENT_ER", "PSDS1", "PSDS2"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}  # `\\` would take a `[` or `*` that follows it
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}"}
)


@dataclass(frozen=True)
class Table:
    """The first column names the rows, and the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""


def render(tables: Iterable[Table], format: str = "text") -> str:
    return "\n".join("".join(f"{line}\n" for line in _FORMATS[format](table)) for table in tables)


def remark(text: str, format: str = "text") -> str:
    """A line to go with tables. In LaTeX it is a comment, as their titles are."""
    line = _markdown_text(text) if format == "markdown" else visible(text)
    return f"% {line}\n" if format == "latex" else f"{line}\n"


def figure(measure: str, value: float) -> str:
    """A measure as the field prints it: segment ER and PSDS as ratios, most in percent."""
    if not math.isfinite(value):
        return "n/a"
    if measure == FALSE_ALARM_RATE:
        return f"{value:.1f}"
    return f"{value:.3f}" if measure in _RATIOS else f"{value:.1%}"


def interval_text(measure: str, interval: tuple[float, float] | None) -> str:
    return " to ".join(figure(measure, end) for end in interval) if interval else "n/a"


def visible(text: str) -> str:
    """Text with its control characters spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _text(table: Table) -> list[str]:
    title = [visible(table.title)] if table.title else []
    return title + ["  ".join(row).rstrip() for row in _aligned(table, visible)]


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", visible(text))


def _markdown(table: Table) -> list[str]:
    header, *rows = _aligned(table, _markdown_text)
    rule = ["-" * _width(header[0]), *("-" * max(1, _width(cell) - 1) + ":" for cell in header[1:])]
    title = [_markdown_text(table.title), ""] if table.title else []
    return title + [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]


def _latex(table: Table) -> list[str]:
    def escape(text: str) -> str:
        return visible(text).translate(_LATEX)

    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, escape))
    title = [f"% {visible(table.title)}"] if table.title else []
    begin = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    return [*title, begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]


_FORMATS = {"text": _text, "markdown": _markdown, "latex": _latex}


def _aligned(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [[escape(cell) for cell in row] for row in (table.header, *table.rows)]
    for at, column in enumerate(list(zip(*rows, strict=True))):
        widths = [_width(cell) for cell in column]
        widest = max(widths)
        for row, width in zip(rows, widths, strict=True):
            gap = " " * (widest - width)
            row[at] = gap + row[at] if at else row[at] + gap
    return rows


def _width(text: str) -> int:
    """Columns on a terminal."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
