"""Telling what kcat detected from what a person labelled.

A table shows it by its content. A track cannot, so one that is saved beside its audio gets a
hidden record of its digest: it holds detections until somebody edits it.
"""

import hashlib
import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from kcat.core.corpus import Span
from kcat.io.atomic import write_text
from kcat.io.labels.beside import Neighbours, stem_of
from kcat.io.labels.listing import Listing

SEGMENT, CLUSTER = "sound", "cluster"
"""The label of a segment, and what stands before the number of its cluster."""

_UNNAMED = re.compile(rf"{SEGMENT}|{CLUSTER}\d\d+")
_CONFIDENCE = re.compile(r"[01]\.\d{3}")


def holds_detections(listing: Listing) -> bool:
    """Whether the file is as a decoder or the segmenter wrote it."""
    if listing.names is None and (record := record_of(listing.path)).is_file():
        return record.read_text("utf-8", "replace") == _digest(listing.path)
    labels = listing.labels or ()
    if listing.confidences is not None:
        cells = zip(labels, listing.confidences, strict=False)
        return all(_CONFIDENCE.fullmatch(confidence) for label, confidence in cells if label)
    return listing.names is not None and listing.events and _are_unnamed(set(labels) - {""})


def are_detections(spans: Iterable[Span]) -> bool:
    """Whether every label has a confidence, or is one that the segmenter gives."""
    labels = {span.label for span in spans if span.label and span.confidence is None}
    return not labels or _are_unnamed(labels)


def record(tracks: Iterable[Path], *, detected: bool) -> None:
    """Note what some tracks that were just written hold, where they lie beside their audio."""

    @cache
    def neighbours(folder: Path) -> Neighbours:
        return Neighbours(path.name for path in folder.iterdir() if not stem_of(path.name))

    for track in filter(Path.is_file, tracks):
        if detected and stem_of(track.name) and neighbours(track.parent).matching(track.name):
            write_text(record_of(track), _digest(track))
        else:
            record_of(track).unlink(missing_ok=True)


def record_of(track: Path) -> Path:
    return track.with_name(f".{track.name}.detected")


def _are_unnamed(labels: Collection[str]) -> bool:
    return bool(labels) and all(map(_UNNAMED.fullmatch, labels))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() + "\n"
