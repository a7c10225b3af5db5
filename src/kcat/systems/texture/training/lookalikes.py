"""Recordings in which only some of a class's events are marked.

Were the rest learned as background, the model would learn to miss them.
"""

import logging
from collections.abc import Iterator

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints, runs
from kcat.core.corpus import OTHERS
from kcat.core.errors import some
from kcat.data.example import Example, FrameRange
from kcat.data.examples import Examples
from kcat.systems.texture.settings import DETECTOR
from kcat.systems.texture.similarity.matching import Matches, find_matches

log = logging.getLogger(__name__)

# Scores here are shares of what a marked example scores against the others.
_LEAST_USUAL = 0.55
"""Examples that are less alike than this may share no more than their background."""
_CLEAR = 0.9
_FEWEST, _FEWEST_SHARE = 2, 0.1
"""So many clear matches, and so many for each marked event, show that the labels are partial."""
_LIKE = 0.6
"""Matches from this score on are then kept out of the background."""
_SAME = 0.7, 0.95
"""Short matches above the widest gap between these scores are taken for the class itself."""
_APART, _STRAYS = 0.09, 0.01
"""Below a gap this wide, with at most this share of the clear matches in it, is another sound."""
_UNMARKED = 0.75
"""The share of a match that no label may cover."""
_MARGIN, _WIDEST_MARGIN = 0.15, 50
"""A doubtful match is widened at either end by this share of its length, up to so many frames."""


def without_lookalikes(examples: Examples, bandwidth: float) -> Examples:
    """Unmarked time is no longer background where it sounds like a partly marked class."""
    gaps = [item for item in examples.items if _is_gap(item)]
    marked = [item for item in examples.items if item.variant != OTHERS and not item.tagged]
    if not (gaps and marked) or examples.scenes:
        return examples
    lengths, groups = examples.archive.lengths, {gap.whole.recording: gap.group for gap in gaps}
    unmarked = {at: np.zeros(lengths[at], bool) for at in sorted(groups)}
    for recording, start, stop in (gap.whole for gap in gaps):
        unmarked[recording][start:stop] = True
    known = examples.only(marked)

    def find() -> list[tuple[Ints, Bools]]:
        ranges = [FrameRange(at, 0, len(mask)) for at, mask in unmarked.items()]
        matches = find_matches(known, examples.archive, ranges, bandwidth, least=_LIKE / 2)
        return [_lookalikes(matches[k], unmarked, len(own)) for k, own in known.by_variant.items()]

    found = dict(zip(known.by_variant, jobs.once(find), strict=True))
    if not (counts := {label: len(rows) for label, (rows, _) in found.items() if len(rows)}):
        return examples
    background, events = {at: mask.copy() for at, mask in unmarked.items()}, []
    for label, (rows, same) in found.items():
        for row, is_same in zip(rows.tolist(), same, strict=True):
            recording, start, stop = frames = FrameRange(*row)
            margin = 0 if is_same else min(round(_MARGIN * frames.length) + 1, _WIDEST_MARGIN)
            background[recording][max(0, start - margin) : stop + margin] = False
            if is_same and unmarked[recording][start:stop].mean() >= _UNMARKED:
                unmarked[recording][start:stop] = False  # so that no second class takes it
                events.append(Example(frames, label, groups[recording], True, (frames,)))
    log.info(
        "%d unmarked stretches sound like a marked class, and are kept out of the background: %s%s",
        sum(counts.values()),
        some(f"{count} like {label}" for label, count in counts.items()),
        f". The {len(events)} clearest count as examples" if events else "",
    )
    items = (
        part
        for item in examples.items
        for part in (_parts(item, background[item.whole.recording]) if _is_gap(item) else [item])
    )
    return examples.only([*items, *events])


def _is_gap(item: Example) -> bool:
    return item.timed and item.variant == OTHERS and not item.checked


def _lookalikes(matches: Matches, unmarked: dict[int, Bools], marked: int) -> tuple[Ints, Bools]:
    """The ranges that are like one class, and which of them are surely of it.

    There are none if its labels seem whole. Only a short sound's borders are exact enough to learn.
    """
    shares = [unmarked[at][start:stop].mean() for at, start, stop in matches.cores.tolist()]
    scores = np.where(
        np.array(shares) >= _UNMARKED, matches.scores / max(matches.usual, _LEAST_USUAL), 0
    )
    clear = int((scores >= _CLEAR).sum())
    if clear < max(_FEWEST, _FEWEST_SHARE * marked):
        return matches.ranges[:0], np.empty(0, bool)
    if np.diff(matches.cores[:, 1:]).max() > DETECTOR.short:
        return matches.ranges[scores >= _LIKE], np.zeros((scores >= _LIKE).sum(), bool)
    low, high = _widest_gap(scores, strays=max(1, int(_STRAYS * clear)))
    like = scores > (low if high - low >= _APART else _LIKE)
    return matches.ranges[like], scores[like] >= high


def _widest_gap(scores: Floats, strays: int) -> tuple[float, float]:
    """The ends of the widest range of scores that holds no more than a few."""
    steps = np.sort(np.r_[np.repeat(_SAME, strays + 1), scores.clip(*_SAME)])
    low = int((steps[strays + 1 :] - steps[: -strays - 1]).argmax())
    return float(steps[low]), float(steps[low + strays + 1])


def _parts(gap: Example, background: Bools) -> Iterator[Example]:
    recording, first, last = gap.whole
    for start, stop in (runs(background[first:last]) + first).tolist():
        frames = FrameRange(recording, start, stop)
        yield gap._replace(whole=frames, parts=(frames,))
