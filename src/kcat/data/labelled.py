"""From one recording's rows to its examples."""

from collections.abc import Callable, Iterator

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats, Ints, over_runs, pad_rows, runs
from kcat.core.corpus import OTHERS, UNSURE, Recording
from kcat.core.coverage import is_unjudged_rest
from kcat.core.dictionary import Dictionary
from kcat.data.example import Example, FrameRange
from kcat.io.archive import Archive
from kcat.segment.activity import active_parts

_THROUGHOUT = 0.0, float(limits.SECONDS)
_JOINT = 2
"""Frames at the end of an event that count as a pause, if one of its class follows at once."""
_TOUCHING, _FRINGE = 0.1, 100
"""Where events cover more than this share of a rejection, so many frames beside them stay out."""


def examples_in(
    archive: Archive,
    recording: Recording,
    meter: Callable[[Floats], Floats] | None,
    dictionary: Dictionary,
) -> Iterator[Example]:
    """`meter` gives each frame's level, by which a clip's silence is told from its sound."""
    if any(span.times for span in recording.spans) or not recording.spans[0].label:
        return _timed(archive, recording)
    return _clips(archive, recording, meter, dictionary)


def _clips(
    archive: Archive,
    recording: Recording,
    meter: Callable[[Floats], Floats] | None,
    dictionary: Dictionary,
) -> Iterator[Example]:
    index, checked = archive.find(recording), any(map(is_unjudged_rest, recording.spans))
    whole = FrameRange(index, 0, int(archive.lengths[index]))
    spans = {span.label: span for span in recording.spans if span.label and span.label != UNSURE}
    if sounds := {dictionary.label_of(label) for label in spans} - {OTHERS}:
        spans = {label: s for label, s in spans.items() if dictionary.label_of(label) != OTHERS}
    active = np.array([[0, whole.stop]])
    if meter and spans and (sounds or checked):
        level = np.concatenate([meter(block) for block in archive.blocks(index)])
        active = active_parts(level, archive.front_end.period)
    quiet = np.r_[0, active.ravel(), whole.stop].reshape(-1, 2)
    parts, pauses, tagged = _ranges(index, active), _ranges(index, quiet), len(sounds) > 1
    for label, span in spans.items():
        yield Example(whole, label, recording.group, False, parts, pauses, span, checked, tagged)


def _timed(archive: Archive, recording: Recording) -> Iterator[Example]:
    index, group = archive.find(recording), recording.group
    length, partial = int(archive.lengths[index]), any(map(is_unjudged_rest, recording.spans))
    rows = [
        (span, span.label, *archive.front_end.frames(*(span.times or _THROUGHOUT), length))
        for span in recording.spans
        if span.label and not is_unjudged_rest(span)
    ]
    events = [row for row in rows if row[1] not in (OTHERS, UNSURE)]
    depth = np.zeros(length, np.int16)
    for *_, start, stop in events:
        depth[start:stop] += 1
    starts = {(label, start) for _, label, start, _ in events}
    for span, label, start, stop in events:
        # Unless the joint between repeats is learned as a pause, they are heard as one event.
        repeated = any((label, stop + gap) in starts for gap in range(_JOINT))
        end = max(start + 1, stop - _JOINT) if repeated else stop
        parts = _ranges(index, runs(depth[start:end] == 1) + start)
        pauses = _ranges(index, np.array([[end, stop]]))
        frames = FrameRange(index, start, stop)
        yield Example(frames, label, group, True, parts, pauses, span, checked=partial)
    free = depth == 0
    for _, _, start, stop in (row for row in rows if row[1] == UNSURE):
        free[start:stop] = False
    rejected = (row for row in rows if row[1] == OTHERS and (partial or row[0].times))
    for *_, start, stop in rejected:
        clear = free[start:stop]
        if (depth[start:stop] > 0).mean() > _TOUCHING:  # the rest may be that event's fringe
            nearby = pad_rows(depth[start:stop].astype(np.float32), _FRINGE, _FRINGE)
            clear = clear & (over_runs(np.maximum, nearby, 2 * _FRINGE + 1) == 0)
        for part in _ranges(index, runs(clear) + start):
            free[part.start : part.stop] = False
            yield Example(part, OTHERS, group, True, (part,), checked=True)
    for gap in () if partial else _ranges(index, runs(free)):
        yield Example(gap, OTHERS, group, True, (gap,))


def _ranges(recording: int, borders: Ints) -> tuple[FrameRange, ...]:
    return tuple(
        FrameRange(recording, start, stop) for start, stop in borders.tolist() if stop > start
    )
