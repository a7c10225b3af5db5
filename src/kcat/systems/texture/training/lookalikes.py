"""Recordings in which only some of a class's events are marked.

Were the others learned as background, the model would learn to miss them.
"""

import logging
from collections.abc import Iterator

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints, runs
from kcat.core.corpus import OTHERS
from kcat.core.errors import some
from kcat.data.examples import Example, Examples, FrameRange
from kcat.systems.texture.similarity.matching import Matches, find_matches

log = logging.getLogger(__name__)

_CLEAR = 0.9
"""A match is clearly of a class if it scores this share of what a marked example does."""
_FEWEST, _FEWEST_SHARE = 2, 0.05
"""So many clear matches, and so many for each marked event, show that the labels are partial."""
_LIKE = 0.55, 0.8
"""All matches above the widest gap between these shares are then kept out of the background."""
_UNMARKED = 0.75
"""The share of a match that no label may cover."""
_MARGIN = 0.15
"""The share of its length by which a match is widened at either end."""


def without_lookalikes(examples: Examples, bandwidth: float) -> Examples:
    """Unmarked time is no longer background where it sounds like a partly marked class."""
    gaps = [item for item in examples.items if _is_gap(item)]
    marked = [item for item in examples.items if item.variant != OTHERS and not item.tagged]
    if not (gaps and marked) or examples.scenes:
        return examples
    lengths = examples.archive.lengths
    unmarked = {at: np.zeros(lengths[at], bool) for at in {gap.whole.recording for gap in gaps}}
    for recording, start, stop in (gap.whole for gap in gaps):
        unmarked[recording][start:stop] = True
    ranges = [FrameRange(at, 0, len(mask)) for at, mask in sorted(unmarked.items())]
    known = examples.only(marked)

    def find() -> dict[str, Ints]:
        matches = find_matches(known, examples.archive, ranges, bandwidth, least=_LIKE[0] / 2)
        return {
            label: _lookalikes(found, unmarked, len(known.by_variant[label]))
            for label, found in matches.items()
        }

    if not (found := {label: rows for label, rows in jobs.once(find).items() if len(rows)}):
        return examples
    log.info(
        "%d unmarked stretches sound like a marked class, and are kept out of the background: %s",
        sum(map(len, found.values())),
        some(f"{len(rows)} like {label}" for label, rows in found.items()),
    )
    for recording, start, stop in np.concatenate(list(found.values())).tolist():
        margin = min(round(_MARGIN * (stop - start)) + 1, 50)
        unmarked[recording][max(0, start - margin) : stop + margin] = False
    items = (
        part
        for item in examples.items
        for part in (_parts(item, unmarked[item.whole.recording]) if _is_gap(item) else [item])
    )
    return examples.only(items)


def _is_gap(item: Example) -> bool:
    return item.timed and item.variant == OTHERS and not item.checked


def _lookalikes(matches: Matches, unmarked: dict[int, Bools], marked: int) -> Ints:
    """The ranges of the unmarked events of one class. There are none if its labels seem whole."""
    shares = [unmarked[at][start:stop].mean() for at, start, stop in matches.cores.tolist()]
    free = np.array(shares) >= _UNMARKED
    scores = matches.scores[free] / max(matches.usual, 1e-6)
    if (scores >= _CLEAR).sum() < max(_FEWEST, _FEWEST_SHARE * marked):
        return np.empty((0, 3), int)
    return np.asarray(matches.ranges[free][scores >= _widest_gap(scores)])


def _widest_gap(scores: Floats) -> float:
    steps = np.sort(np.r_[_LIKE, scores.clip(*_LIKE)])
    widest = np.diff(steps).argmax()
    return float(steps[widest : widest + 2].mean())


def _parts(gap: Example, unmarked: Bools) -> Iterator[Example]:
    recording, first, last = gap.whole
    for start, stop in (runs(unmarked[first:last]) + first).tolist():
        frames = FrameRange(recording, start, stop)
        yield gap._replace(whole=frames, parts=(frames,))
