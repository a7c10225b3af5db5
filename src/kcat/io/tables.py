"""kcat's own tables: labels and the dictionary."""

import csv
import os
from pathlib import Path

from kcat.core.corpus import Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.io.atomic import text_output

_ALIASES = {"path": "filename", "category": "label", "event_label": "label", "usr_id": "group"}


def _rows(path: Path) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
    keys = [_ALIASES.get(name, name) for name in header]
    return header, [(n, dict(zip(keys, row, strict=False))) for n, row in enumerate(rows, 2) if row]


def read_table(path: Path) -> Corpus:
    header, rows = _rows(path)
    if not {"filename", "path"} & set(header):
        raise KcatError(f"{path}:1: no column is called 'filename'")
    spans = []
    for line, row in rows:
        onset, offset, confidence = (
            float(row[key]) if row.get(key) else None for key in ("onset", "offset", "confidence")
        )
        label, group, fold = (row.get(key) or None for key in ("label", "group", "fold"))
        name = row["filename"]
        audio = Path(os.path.normpath(path.resolve().parent / name))
        spans.append(
            Span(name, audio, label, onset, offset, group, fold, confidence, f"{path}:{line}")
        )
    return Corpus(tuple(spans), str(path), "onset" in header, "event_label" in header)


def write_labels(path: Path, corpus: Corpus) -> None:
    keys = ["onset", "offset", "label"] if corpus.timed else ["label"]
    keys += [key for key in ("group", "fold") if any(getattr(s, key) for s in corpus.spans)]
    folder = path.resolve().parent
    with text_output(path) as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        names = ["event_label" if key == "label" and corpus.events else key for key in keys]
        writer.writerow(["filename", *names])
        for span in corpus.spans:
            writer.writerow([os.path.relpath(span.path, folder), *(getattr(span, k) for k in keys)])


def read_dictionary(path: Path) -> Dictionary:
    header, rows = _rows(path)
    if not {"variant", "label"} <= set(header):
        raise KcatError(f"{path}:1: a dictionary needs the columns 'variant' and 'label'")
    return Dictionary(
        tuple(row["variant"] for _, row in rows),
        tuple(row["label"] for _, row in rows),
        tuple(float(row.get("min_duration") or 0) for _, row in rows),
    )


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    width = 3 if any(dictionary.min_durations) else 2
    rows = zip(dictionary.variants, dictionary.labels, dictionary.min_durations, strict=True)
    with text_output(path) as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerows(row[:width] for row in [("variant", "label", "min_duration"), *rows])
