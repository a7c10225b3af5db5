"""JSON lines: one object for each row of a table, under the table's headings."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.labels.layout import Layout, Number
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import Text


def read(text: Text) -> Listing | None:
    if text.path.suffix.lower() != ".jsonl" and not text.first.startswith('{"'):
        return None
    rows = {number: _row(line, f"{text.path}:{number}") for number, line in text.numbered()}
    keys = set[str]().union(*rows.values())
    # An onset with a null offset only announces an event, whose own line follows.
    rows = {
        n: r for n, r in rows.items() if r.get("onset") is None or r.get("offset", "") is not None
    }

    def column(key: str) -> list[str] | None:
        return [(row.get(key) or "").strip() for row in rows.values()] if key in keys else None

    return Listing(
        text.path,
        list(rows),
        names=column("filename") or [""] * len(rows),
        labels=column("label") or column("event_label"),
        onsets=column("onset"),
        offsets=column("offset"),
        groups=column("group"),
        folds=column("fold"),
        confidences=column("confidence"),
        events="event_label" in keys or not keys,
    )


_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_READ = ("filename", "label", "event_label", "onset", "offset", "group", "fold", "confidence")


def _row(line: str, where: str) -> dict[str, Any]:
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        raise KcatError(f"{where}: not JSON: {getattr(error, 'msg', error)}") from None
    if not isinstance(row, dict):
        raise KcatError(f"{where}: not a JSON object")
    for key in _READ:
        if not isinstance(row.get(key), str | None):
            raise KcatError(f"{where}: '{key}' must be a text or a number")
    return row


def write(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    header = layout.header
    for span in spans:
        values = (json.loads(c) if isinstance(c, Number) else c for c in layout.row(span))
        row = dict(zip(header, values, strict=False))
        print(json.dumps(row, ensure_ascii=False), file=file, flush=True)
