"""Telling what kcat detected from what a person labelled.

A table shows it by its content. Most tracks cannot, so their receipts tell: one holds detections
until somebody edits it.
"""

import re
from collections.abc import Collection, Iterable

from kcat.core.corpus import Span
from kcat.io import receipts
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import NotLabels

SEGMENT, CLUSTER = "sound", "cluster"
"""The label of a segment, and what stands before the number of its cluster."""

_DETECTED_KINDS = ("results", "segments", "converted results")
_UNNAMED = re.compile(rf"{SEGMENT}|{CLUSTER}\d\d+")
_CONFIDENCE = re.compile(r"[01]\.\d{3}")


def holds_detections(listing: Listing) -> bool:
    """Whether the file is as a decoder or the segmenter wrote it."""
    if versions := _receipt_of_track(listing):
        return receipts.kind_of(listing.path, versions) in _DETECTED_KINDS
    return _shows_detections(listing)


def detections_in(listing: Listing) -> NotLabels:
    """Why a file that `holds_detections` is passed over, and how to have it used."""
    if not _receipt_of_track(listing):
        remedy = "name the file"
    elif _shows_detections(listing):
        remedy = "correct it or name the file"
    else:
        remedy = f"correct it or delete {receipts.beside(listing.path.resolve()).name}"
    return NotLabels(f"{listing.path}: it holds kcat's own results; to use them, {remedy}")


def are_detections(spans: Iterable[Span]) -> bool:
    """Whether every label has a confidence, or is one that the segmenter gives."""
    labels = {span.label for span in spans if span.label and span.confidence is None}
    return not labels or _are_unnamed(labels)


def _receipt_of_track(listing: Listing) -> receipts.Versions:
    return receipts.versions_of(listing.path) if listing.names is None else {}


def _shows_detections(listing: Listing) -> bool:
    labels = listing.labels or ()
    if any(listing.partial or ()):  # somebody has judged these rows
        return False
    if listing.confidences is not None:
        cells = zip(labels, listing.confidences, strict=False)
        return all(_CONFIDENCE.fullmatch(confidence) for label, confidence in cells if label)
    return listing.names is not None and listing.events and _are_unnamed(set(labels) - {""})


def _are_unnamed(labels: Collection[str]) -> bool:
    return bool(labels) and all(map(_UNNAMED.fullmatch, labels))
