"""Seconds as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

from kcat.core import limits
from kcat.core.errors import KcatError

_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:\.\d*)?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def is_time(cell: str) -> bool:
    return _seconds(cell) is not None


def read_times(
    columns: Sequence[Sequence[str]], where: Callable[[int], str]
) -> list[list[float | None]]:
    """Columns of seconds, with None for an empty cell. `where` names a row by its index.

    Columns are read together, as one cell can show what the commas in all of them mean.
    """
    check_commas(columns, where)
    return [_column(cells, where) for cells in columns]


def write_time(seconds: float) -> str:
    """Three decimals or as many as it takes, up to nine, which drops only rounding noise."""
    text = f"{seconds:.9f}"
    text = text[:-6] + text[-6:].rstrip("0")
    # Spans are paired by the millisecond, so noise stays where it decides which one that is.
    return text if round(float(text), 3) == round(float(seconds), 3) else repr(float(seconds))


def _column(cells: Sequence[str], where: Callable[[int], str]) -> list[float | None]:
    try:
        times = [float(cell) if cell else None for cell in cells]
    except ValueError:
        times = [_seconds(cell) for cell in cells]
    for row, time in enumerate(times):
        if cells[row] and (time is None or not 0 <= time <= limits.SECONDS):
            raise KcatError(
                f"{where(row)}: '{cells[row]}' is not a time; write seconds from 0 to the limit "
                f"of {limits.SECONDS:,}, as 62.5 or 1:02.5"
            )
    return times


def _seconds(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell).replace(",", ".")
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = map(float, clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    with suppress(ValueError):
        return float(cell)
    return None


def check_commas(columns: Sequence[Sequence[str]], where: Callable[[int], str]) -> None:
    """A comma is a decimal mark, unless it could separate thousands."""
    everything = "".join(map("".join, columns))
    if "," not in everything:
        return
    commas = [(row, cell) for cells in columns for row, cell in enumerate(cells) if "," in cell]
    if "." in everything:
        cause = "has a comma, but the file's numbers have points too"
    elif all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        cause = "has a comma that could mark decimals or thousands"
    else:
        return
    row, cell = commas[0]
    raise KcatError(
        f"{where(row)}: '{cell}' {cause}; write it with a decimal point and no other separator"
    )
