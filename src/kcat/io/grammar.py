"""Grammar tables: a row for each class that may follow another, with an optional weight."""

import math
from pathlib import Path

from kcat.core.errors import KcatError
from kcat.core.grammar import Grammar
from kcat.io.atomic import text_output
from kcat.io.labels.sheet import Sheet, write_rows
from kcat.io.labels.spelling import spellings
from kcat.io.labels.text import NotLabels, Text
from kcat.io.labels.times import check_commas

_HEADER = ("from", "to", "weight")


def read_grammar(path: Path) -> Grammar:
    try:
        sheet = Sheet.find(Text(path), _HEADER)
    except OSError as error:
        raise KcatError(f"{path}: {error.strerror}") from error
    firsts, seconds = (sheet.named([key]) if sheet else None for key in _HEADER[:2])
    if sheet is None or not firsts or not seconds:
        raise NotLabels(f"{path}: a grammar needs rows under the columns 'from' and 'to'")
    weights = sheet.named(["weight", "probability", "count"]) or [""] * len(firsts)
    check_commas([weights], lambda row: f"{path}:{sheet.lines[row]}")
    classes = spellings(firsts + seconds, lambda at: f"{path}:{sheet.lines[at % len(firsts)]}")
    successors: dict[str, dict[str, float]] = {}
    for line, first, second, cell in zip(sheet.lines, firsts, seconds, weights, strict=True):
        first, second = classes.get(first, ""), classes.get(second, "")
        try:
            weight = float(cell.replace(",", ".") or 1)
        except ValueError:
            weight = math.nan
        if not (first and second and 0 <= weight < math.inf):
            raise KcatError(f"{path}:{line}: a row is two classes, and perhaps a weight from 0")
        if successors.setdefault(first, {}).setdefault(second, weight) != weight:
            raise KcatError(f"{path}:{line}: '{first}' to '{second}' has two weights")
    return Grammar(successors, str(path))


def write_grammar(path: Path, grammar: Grammar) -> None:
    rows = (
        (first, second, f"{weight:.6g}")
        for first, successors in grammar.successors.items()
        for second, weight in successors.items()
    )
    with text_output(path) as file:
        write_rows(file, _HEADER, rows)
