"""The order in which detections are shown."""

import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, zip_longest

from kcat.core.corpus import Span

_DOUBTFUL = 0.15
"""Near this confidence lie both the sounds that the default system just misses, and its near false
alarms. A review that only accepts, or only rejects, trades one kind of error for the other."""


def most_useful_first(spans: Iterable[Span]) -> list[Span]:
    """The classes in turn, each with its most doubtful detections first, spread over recordings.

    The order in which the spans are given does not matter.
    """
    queues = map(_doubtful_first, _by_label(spans))
    rounds = (filter(None, turn) for turn in zip_longest(*queues))
    return [span for turn in rounds for span in sorted(turn, key=_certainty)]


def most_confident_first(spans: Iterable[Span]) -> list[Span]:
    return sorted(in_time_order(spans), key=_confidence, reverse=True)


def in_time_order(spans: Iterable[Span]) -> list[Span]:
    """By the files' own names first, as those of `listen --save` are times, in class folders."""
    return sorted(spans, key=lambda span: (span.path.name, _place(span)))


def class_by_class(spans: Iterable[Span]) -> list[Span]:
    """For clusters, whose members are best heard one after another."""
    return [span for members in _by_label(spans) for span in _doubtful_first(members)]


def is_ranked(rows: Iterable[Span]) -> bool:
    """Whether a table lists each class by falling confidence and not by time, as `search` does."""
    pairs = [pair for members in _by_label(rows) for pair in pairwise(members)]
    return all(_confidence(a) >= _confidence(b) for a, b in pairs) and (
        any(_confidence(a) > _confidence(b) for a, b in pairs)
        and any(_place(a) > _place(b) for a, b in pairs)
    )


def _doubtful_first(spans: list[Span]) -> list[Span]:
    """A span's rank by doubt is multiplied by its rank in its recording.

    So a recording with many doubtful spans gives way to others, but not at once to sure ones.
    """
    spans = sorted(spans, key=lambda span: (_certainty(span), _scrambled(span), _place(span)))
    certainties, seen, ranks = list(map(_certainty, spans)), Counter[str](), []
    for span in spans:
        seen[span.name] += 1
        ranks.append(seen[span.name] * (1 + bisect_left(certainties, _certainty(span))))
    return [spans[at] for at in sorted(range(len(spans)), key=ranks.__getitem__)]


def _by_label(spans: Iterable[Span]) -> list[list[Span]]:
    groups: dict[str, list[Span]] = {}
    for span in spans:
        groups.setdefault(span.label or "", []).append(span)
    return [groups[label] for label in sorted(groups)]


def _confidence(span: Span) -> float:
    return span.confidence or 0.0


def _certainty(span: Span) -> float:
    """A detection that is almost surely false teaches as little as one that is surely true."""
    return abs(_confidence(span) - _DOUBTFUL)


def _place(span: Span) -> tuple[str, float, float, str]:
    return span.name, span.onset or 0.0, span.offset or 0.0, span.label or ""


def _scrambled(span: Span) -> int:
    """Breaks ties so that equally confident spans come from all over a recording."""
    return zlib.crc32(repr((span.path.name, span.times)).encode())
