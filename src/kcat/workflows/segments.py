"""The segments of a source's recordings, found with no model, and their clusters."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kcat.core.corpus import Corpus, Span
from kcat.core.errors import KcatError, some
from kcat.data.source import FeatureSource, RecordingFrames
from kcat.features import catalogue
from kcat.io import hdf5
from kcat.io.archive import Archive
from kcat.io.labels.detections import CLUSTER, SEGMENT
from kcat.io.source import Purpose
from kcat.segment.segmenter import Segmenter
from kcat.workflows.clusters import Choice, cluster, summaries

log = logging.getLogger(__name__)

_TYPICAL = 3
_CHOICE = Choice((*range(2, 13), 14, 16, 20, 24, 30), distinct=0.15, slack=0.17)
"""Rather too many: two clusters can be given one name, but a mixed one has no right name."""


def log_mel_features(
    inputs: Sequence[Path], *, channel: int | None, skip_bad: bool, purpose: Purpose = "labels"
) -> FeatureSource:
    """Audio, or an archive of log-mel frames with whatever settings."""
    # Unlike logmel's, the floor of texture lies far below any recording, so the gain is free.
    front_end = catalogue.front_end("texture", frame=0.02, bands=20, channel=channel)
    if hdf5.is_hdf5(inputs[0]):
        front_end = Archive(inputs[0]).front_end
        if front_end.features not in ("logmel", "texture"):
            raise KcatError(
                f"{inputs[0]}: it holds {front_end.features}, not log-mel frames; "
                "give the audio, or extract with --type logmel"
            )
        if channel not in (None, front_end.channel):
            raise KcatError(f"{inputs[0]}: --channel is for audio, and this is an archive")
    return FeatureSource.open(inputs, front_end, skip_bad=skip_bad, purpose=purpose)


def find_segments(source: FeatureSource, segmenter: Segmenter) -> Corpus:
    """Each recording is heard whole. One with no segment gets a row with only its name."""
    period = source.front_end.period

    def times(recording: RecordingFrames) -> list[tuple[float, float]]:
        found = segmenter.segments(recording.read(), period)
        exact = ((start * period, min(stop * period, recording.duration)) for start, stop in found)
        rounded = ((round(onset, 6), round(offset, 6)) for onset, offset in exact)
        return [(onset, offset) for onset, offset in rounded if onset < offset]

    spans: list[Span] = []
    empty: list[str] = []
    for recording, found in source.map(times, "Segmenting"):
        group = recording.group if any(span.group for span in recording.spans) else None
        blank = Span(recording.name, recording.path, group=group, fold=recording.spans[0].fold)
        spans += [replace(blank, label=SEGMENT, onset=a, offset=b) for a, b in found] or [blank]
        if not found:
            empty.append(recording.name)
    if empty:
        log.warning("no segment in %s", some(empty))
    return Corpus(tuple(spans), source.corpus.origin, timed=True, events=True)


def cluster_segments(
    source: FeatureSource, segments: Corpus, *, count: int | None, seed: int
) -> Corpus:
    """The segments of an archived source, each labelled with its cluster."""
    found = segments.with_spans(span for span in segments.spans if span.times)
    if not (spans := found.spans):
        return segments
    clusters = cluster(summaries(source.only(found)), count or _CHOICE, np.random.default_rng(seed))
    sizes = clusters.sizes
    if count and len(sizes) < count:
        log.warning("the segments make only %d distinct clusters, not %d", len(sizes), count)
    width = max(2, len(str(len(sizes))))
    names = [f"{CLUSTER}{number:0{width}}" for number in range(1, len(sizes) + 1)]
    for at, (name, size) in enumerate(zip(names, sizes, strict=True)):
        typical = (spans[index] for index in clusters.typical(at, _TYPICAL))
        places = ", ".join(f"{s.name} {s.onset:.2f}-{s.offset:.2f}" for s in typical)
        log.info("%s: %d of %d segments; listen to %s", name, size, len(spans), places)
    log.info(
        "To name them, write dict.tsv with the columns 'variant' and 'label', and a row for each "
        "cluster, such as '%s<TAB>kettle'. Clusters may share a label; call noise 'others'.\n"
        "Then, with these segments saved by -o: kcat train SEGMENTS.tsv MODEL --dict dict.tsv",
        names[0],
    )
    named = (replace(s, label=names[at]) for s, at in zip(spans, clusters.members, strict=True))
    return segments.with_spans([*named, *(span for span in segments.spans if not span.times)])
