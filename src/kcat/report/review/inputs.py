"""Reading results of every kind into one queue of detections, each with its audio found."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kcat.core.corpus import UNSURE, Span
from kcat.core.errors import KcatError, some, unknown
from kcat.core.names import MICROPHONE, STANDARD_INPUT
from kcat.core.options import option
from kcat.io import receipts
from kcat.io.labels.detections import CLUSTER
from kcat.io.locate import in_given_folder
from kcat.io.saved import confidence_of
from kcat.io.source import read_source, spelled_alike
from kcat.report.review import order
from kcat.report.review.matching import DetectionIndex, class_of

log = logging.getLogger(__name__)

ORDERS: dict[str, Callable[[Iterable[Span]], list[Span]]] = {
    "doubtful": order.most_useful_first,
    "confident": order.most_confident_first,
    "time": order.in_time_order,
}


@dataclass(frozen=True, slots=True)
class Detection:
    span: Span
    cluster: str | None = None
    """Tells apart the clusters of all inputs, as each input numbers its own."""


def read_detections(inputs: Sequence[Path], *, order_by: str | None = None) -> list[Detection]:
    """In the order for showing them.

    By default, ranked tables come first, then a recogniser's results, and then clusters.
    """
    if order_by is not None and order_by not in ORDERS:
        raise unknown("order", order_by, ORDERS)
    tables = {path: _read(path) for path in dict.fromkeys(inputs)}
    respelled = iter(spelled_alike([span for spans in tables.values() for span in spans]))
    ranked, recognised, clustered, seen = [], [], [], DetectionIndex[Span]()
    clusters: dict[Span, str] = {}
    for number, spans in enumerate(tables.values(), 1):
        is_ranked, members = order.is_ranked(spans), []
        for span in (next(respelled) for _ in spans):
            if seen.find(span):
                continue
            seen.add(span.path, span.times, class_of(span), span)
            if class_of(span) == UNSURE and (span.label or "").startswith(CLUSTER):
                clusters[span] = (
                    f"{span.label} of input {number}" if inputs[1:] else str(span.label)
                )
                members.append(span)
            elif is_ranked:
                ranked.append(span)
            else:
                recognised.append(span)
        clustered += order.class_by_class(members)
    if order_by:
        queue = ORDERS[order_by](ranked + recognised + clustered)
    else:
        queue = order.most_confident_first(ranked) + order.most_useful_first(recognised) + clustered
    if not queue:
        raise KcatError(f"{some(map(str, inputs))}: there is no detection to review")
    return [Detection(span, clusters.get(span)) for span in queue]


def _read(path: Path) -> list[Span]:
    """One input's detections, in the order of its rows."""
    corpus = read_source(path, purpose="results")
    # In a timed table, a row with neither times nor a class only lists a recording.
    spans = [s for s in corpus.spans if s.times or not corpus.timed or class_of(s) != UNSURE]
    spans.sort(key=_line)
    found = _audio_of(path, {span.name: span.path for span in spans})
    return [
        replace(span, path=found[span.name], confidence=_confidence(span))
        for span in spans
        if span.name in found
    ]


def _audio_of(source: Path, stated: dict[str, Path]) -> dict[str, Path]:
    """The file for each name that has one.

    A table that was written with `-o` leads to its audio. One that was redirected names it as the
    command did: from the working directory, or from the folder that was decoded, which only
    `locate.audio_in` can then tell.
    """
    found, twice = {}, []
    redirected = source.is_file() and not receipts.versions_of(source)
    for name, path in stated.items():
        here = Path(os.path.normpath(Path.cwd() / name))
        if path.is_file():
            found[name] = path
            if redirected and here.is_file() and not here.samefile(path):
                twice.append(name)
        elif here.is_file():
            found[name] = here
    remedy = f"name its folder with {option('audio')}"
    if twice and not in_given_folder(twice):
        log.warning(
            "%s: %s is both here and beside the table; the latter is used, unless you %s",
            *(source, twice[0], remedy),
        )
    if missing := [name for name in stated if name not in found]:
        if set(missing) <= {MICROPHONE, STANDARD_INPUT}:
            remedy = "live audio is gone, so review the folder of `kcat listen --save`"
        if not found:
            raise KcatError(f"{source}: cannot find the audio {some(missing, 3)}; {remedy}")
        log.warning("%s: left out, as not found: %s; %s", source, some(missing, 3), remedy)
    return found


def _confidence(span: Span) -> float | None:
    return (
        confidence_of(span.path) if span.confidence is None and not span.times else span.confidence
    )


def _line(span: Span) -> int:
    line = span.origin.rpartition(":")[2]
    return int(line) if line.isdecimal() else 0
