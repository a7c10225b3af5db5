"""The largest one-to-one matching of reference and hypothesis events within a collar."""

import numpy as np

from kcat.core.arrays import Ints
from kcat.metrics.timeline import Intervals


def match_events(
    reference: Intervals, hypothesis: Intervals, *, collar: float, onset_only: bool
) -> Ints:
    """The indices of the reference events that have a partner on their track."""
    left, right = _candidates(reference, hypothesis, collar, onset_only)
    alone = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    contested: dict[int, list[int]] = {}
    for event, partner in zip(left[~alone].tolist(), right[~alone].tolist(), strict=True):
        contested.setdefault(event, []).append(partner)
    return np.concatenate([left[alone], np.array(_maximum_matching(contested), np.int64)])


def _candidates(
    reference: Intervals, hypothesis: Intervals, collar: float, onset_only: bool
) -> tuple[Ints, Ints]:
    """Index pairs that pass the collars, in order of time."""
    # Complex numbers sort by their real part first, so one search finds track and time.
    wanted, found = (side.track + 1j * side.onset for side in (reference, hypothesis))
    rows, columns = np.argsort(wanted, kind="stable"), np.argsort(found, kind="stable")
    wanted, found = wanted[rows], found[columns]
    reach = 1j * (collar + 1e-6)  # generous: the tests below round as sed_eval's do
    start = np.searchsorted(found, wanted - reach)
    counts = np.searchsorted(found, wanted + reach, "right") - start
    left = rows.repeat(counts)
    right = columns[np.arange(len(left)) + (start + counts - counts.cumsum()).repeat(counts)]

    ours, theirs = reference.select(left), hypothesis.select(right)
    close = abs(ours.onset - theirs.onset) <= collar
    if not onset_only:
        tolerance = np.maximum(collar, 0.5 * (ours.offset - ours.onset))
        close &= abs(ours.offset - theirs.offset) <= tolerance
    return left[close], right[close]


def _maximum_matching(edges: dict[int, list[int]]) -> list[int]:
    """The left vertices of a maximum matching, by breadth-first augmenting paths."""
    owner: dict[int, int] = {}
    partner: dict[int, int] = {}
    closed: set[int] = set()  # what a failed search reached, no later search can use
    for root in edges:
        reached_from: dict[int, int] = {}
        queue, free = [root], None
        for left in queue:
            fresh = [r for r in edges[left] if r not in reached_from and r not in closed]
            reached_from.update(dict.fromkeys(fresh, left))
            free = next((right for right in fresh if right not in owner), None)
            if free is not None:
                break
            queue.extend(owner[right] for right in fresh)
        else:
            closed.update(reached_from)
        while free is not None:
            left = owner[free] = reached_from[free]
            released = partner.get(left)
            partner[left], free = free, released
    return list(partner)
