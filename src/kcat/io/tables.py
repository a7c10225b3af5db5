"""kcat's own tables: labels and the dictionary."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from kcat.core.corpus import OTHERS, UNSURE, Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.io.atomic import text_output
from kcat.io.files import relative_name
from kcat.io.labels.layout import Layout
from kcat.io.labels.sheet import Sheet, write_rows
from kcat.io.labels.spelling import spellings, tidy
from kcat.io.labels.table import write_tsv
from kcat.io.labels.text import NotLabels, Text
from kcat.io.labels.times import read_times

DICTIONARY = "dict.tsv"
"""What a source folder calls its dictionary."""

_VARIANT = ("variant", "acousticclass")
_LABEL = ("label", "semanticclass", "class")
_MINIMUM = ("minduration", "minimumduration")


def write_labels(path: Path, corpus: Corpus, *, read_at: Path | None = None) -> None:
    """A label table that finds the audio from where it lies, or from where it will be moved to."""
    with text_output(path) as file:
        write_tsv(file, named_from(read_at or path, corpus).spans, Layout.of(corpus))


def named_from(table: Path, corpus: Corpus) -> Corpus:
    """The corpus with each recording named by its path from a table's folder."""
    folder = table.parent.resolve()
    names = {r.name: relative_name(r.path, folder) for r in corpus.recordings}
    return corpus.with_spans(replace(span, name=names[span.name]) for span in corpus.spans)


def found_from(table: Path, spans: Iterable[Span]) -> Iterator[Span]:
    """The spans, one at a time, with names that lead from a table's folder to their audio.

    A name stays if it is absolute, if its audio is absent, or if the table is a pipe or a device.
    """
    folder, stored = table.parent.resolve(), table.is_file() or not table.exists()
    names: dict[str, str] = {}
    owners: dict[str, str] = {}
    for span in spans:
        if span.name not in names:
            moved = stored and not Path(span.name).is_absolute() and span.path.exists()
            name = relative_name(span.path, folder) if moved else span.name
            # In an archive, two links to one file have the same path, and must stay two.
            free = owners.setdefault(name, span.name) == span.name
            names[span.name] = name if free else span.name
        yield replace(span, name=names[span.name])


def dictionary_in(source: Path) -> Path | None:
    """The dictionary that a source folder keeps at its top."""
    return source / DICTIONARY if (source / DICTIONARY).is_file() else None


def read_dictionary(path: Path) -> Dictionary:
    if not path.exists() or path.is_dir():
        raise KcatError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}")
    sheet = Sheet.find(Text(path), _VARIANT + _LABEL + _MINIMUM)
    variants, labels = (sheet.named(keys) if sheet else None for keys in (_VARIANT, _LABEL))
    if sheet is None or variants is None or labels is None:
        where = sheet.where if sheet else f"{path}:1"
        raise NotLabels(f"{where}: a dictionary needs the columns 'variant' and 'label'")
    if not variants:
        raise KcatError(f"{path}: the dictionary has no rows")
    sheet.refuse_units({"min_duration": _MINIMUM})
    places = [f"{path}:{line}" for line in sheet.lines]
    [minima] = read_times([sheet.named(_MINIMUM) or [""] * len(places)], places.__getitem__)
    variants, labels = _classes("variant", variants, places), _classes("label", labels, places)
    rows: dict[str, tuple[str, float]] = {}
    for variant, label, minimum, where in zip(variants, labels, minima, places, strict=True):
        if UNSURE in (variant, label):
            if variant != label:
                raise KcatError(f"{where}: '{UNSURE}' is unjudged time, and no class or variant")
            continue
        if variant == OTHERS != label:
            raise KcatError(f"{where}: '{OTHERS}' is the background, and cannot be '{label}'")
        if rows.setdefault(variant, (label, minimum or 0.0)) != (label, minimum or 0.0):
            first = places[variants.index(variant)]
            raise KcatError(f"{where}: the variant '{variant}' is listed differently at {first}")
    return Dictionary(
        tuple(rows), tuple(row[0] for row in rows.values()), tuple(row[1] for row in rows.values())
    )


def _classes(column: str, cells: list[str], places: list[str]) -> list[str]:
    for cell, where in zip(cells, places, strict=True):
        if not tidy(cell):
            raise KcatError(f"{where}: the row has no {column}")
    classes = spellings(cells, places.__getitem__)
    return [classes[cell] for cell in cells]


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    width = 3 if any(dictionary.min_durations) else 2
    rows = zip(dictionary.variants, dictionary.labels, dictionary.min_durations, strict=True)
    with text_output(path) as file:
        write_rows(file, ("variant", "label", "min_duration")[:width], (r[:width] for r in rows))
