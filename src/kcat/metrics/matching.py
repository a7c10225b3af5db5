"""The largest one-to-one matching of reference and hypothesis events within a collar."""

import numpy as np

from kcat.core.arrays import Ints
from kcat.metrics.timeline import Intervals


def match_events(
    reference: Intervals, hypothesis: Intervals, *, collar: float, onset_only: bool
) -> Ints:
    """The indices of the reference events that have a partner on their track."""
    left, right = _candidates(reference, hypothesis, collar, onset_only)
    if all(np.bincount(side).max(initial=0) <= 1 for side in (left, right)):
        return left  # no event is contested, which spares importing scipy

    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_matrix((np.ones(len(left), bool), (left, right)))
    return np.flatnonzero(maximum_bipartite_matching(graph, perm_type="column") >= 0)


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
