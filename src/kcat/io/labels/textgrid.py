"""Praat's TextGrids. Every labelled interval and point of every tier is a span."""

import json
import logging
import re
from collections import deque
from collections.abc import Iterable
from typing import TextIO, TypeAlias

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.audio import duration_of
from kcat.io.labels.layout import Layout
from kcat.io.labels.listing import Listing
from kcat.io.labels.spelling import tidy
from kcat.io.labels.text import Text
from kcat.io.labels.times import write_time

log = logging.getLogger(__name__)

_Tier: TypeAlias = list[tuple[float, float, str]]
_VALUE = re.compile(r'("(?:[^"]|"")*")|!.*|(?<![^\s=])([-+]?\.?\d[\d.eE+-]*)(?!\S)')
"""A text in quotes, or a number that stands alone. To Praat, all else is comment."""
_TIMES = {'"IntervalTier"': 2, '"TextTier"': 1}
"""How many times an entry has, in each kind of tier."""


def read(text: Text) -> Listing | None:
    """The long and the short format, which hold the same values in the same order."""
    if text.path.suffix.lower() != ".textgrid" and "ooTextFile" not in text.first:
        return None
    places, labels, onsets, offsets = [], [], [], []
    try:
        values = _values(text.path.read_bytes())
        if len(values) < 4 or values[1] != '"TextGrid"':
            raise ValueError("it does not start as one")
        for _ in range(4):  # the file type, the class, and the grid's start and end
            values.popleft()
        for _ in range(int(values.popleft()) if values else 0):
            tier, entries, size = _next_tier(values)
            if len(entries) < size:
                log.warning("%s: tier '%s' stops early; is the file cut short?", text.path, tier)
            for number, (onset, offset, label) in enumerate(entries, 1):
                if tidy(label):
                    places.append(f"{tier}[{number}]")
                    labels.append(tidy(label))
                    onsets.append(repr(onset))
                    offsets.append(repr(offset))
            if len(entries) < size and len(values) < 3:
                break
        else:
            if values:
                raise ValueError(f"{values[0]} follows its last tier")
    except ValueError as error:
        raise KcatError(
            f"{text.path}: a damaged TextGrid, or not one that Praat saved as text: {error}"
        ) from None
    return Listing(text.path, places, None, labels, onsets, offsets, events=True)


def _values(data: bytes) -> deque[str]:
    """Texts keep their quotes. Praat, like JSON, allows UTF-8 and UTF-16."""
    found = _VALUE.findall(data.decode(json.detect_encoding(data)))
    return deque(filter(None, map("".join, found)))


def _next_tier(values: deque[str]) -> tuple[str, _Tier, int]:
    """Remove a tier from the front: its name, its entries, and how many it claims to have."""
    if len(values) < 5 or values[0] not in _TIMES:
        raise ValueError("a tier is missing")
    kind, name, _, _, size = (values.popleft() for _ in range(5))
    entries: _Tier = []
    while len(values) > _TIMES[kind] and values[0] not in _TIMES:
        times = [float(values.popleft()) or 0.0 for _ in range(_TIMES[kind])]  # never -0
        entries.append((times[0], times[-1], _unquoted(values.popleft())))
    return _unquoted(name), entries, int(size)


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        raise ValueError(f"{value} stands in the place of a text")
    return value[1:-1].replace('""', '"')


def write(file: TextIO, spans: Iterable[Span], layout: Layout) -> None:
    """Praat's long format. A tier allows no overlap, so there are as many as it takes."""
    spans = list(spans)
    # Rounded as they are written, or noise in the times would leave intervals of no length.
    events = sorted(
        (_as_written(span.times[0]), _as_written(span.times[1]), span.label)
        for span in spans
        if span.times and span.label
    )
    seconds = duration_of(spans[0].path) if spans else None
    end = max([_as_written(seconds or 0.0), *(offset for _, offset, _ in events)]) or 1.0
    intervals = _tiers([event for event in events if event[0] < event[1]]) or [[]]
    points = _tiers([event for event in events if event[0] == event[1]])
    extent = ["xmin = 0", f"xmax = {write_time(end)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(intervals) + len(points)}", "item []:"]
    for number, tier in enumerate(intervals + points, 1):
        spanning = number <= len(intervals)
        kind, unit = ("IntervalTier", "intervals") if spanning else ("TextTier", "points")
        entries = _filled(tier, end) if spanning else tier
        body = [f'class = "{kind}"', f'name = "events{number}"', *extent]
        body.append(f"{unit}: size = {len(entries)}")
        for index, (onset, offset, label) in enumerate(entries, 1):
            start, stop, quoted = write_time(onset), write_time(offset), label.replace('"', '""')
            interval = [f"xmin = {start}", f"xmax = {stop}", f'text = "{quoted}"']
            point = [f"number = {start}", f'mark = "{quoted}"']
            body += [f"{unit} [{index}]:", *_indented(interval if spanning else point)]
        lines += _indented([f"item [{number}]:", *_indented(body)])
    file.writelines(f"{line}\n" for line in lines)


def _as_written(seconds: float) -> float:
    return float(write_time(seconds))


def _tiers(events: _Tier) -> list[_Tier]:
    """Sorted events, each on the first tier with room for it."""
    tiers: list[_Tier] = []
    for event in events:
        free = (tier for tier in tiers if tier[-1][1] <= event[0] and tier[-1][0] < event[0])
        if (tier := next(free, None)) is None:
            tiers.append(tier := [])
        tier.append(event)
    return tiers


def _filled(tier: _Tier, end: float) -> _Tier:
    """With an empty interval in each gap."""
    filled, reached = [], 0.0
    for event in tier:
        filled += [(reached, event[0], ""), event]
        reached = event[1]
    return [event for event in (*filled, (reached, end, "")) if event[0] < event[1]]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
