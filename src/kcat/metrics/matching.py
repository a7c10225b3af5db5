"""The largest one-to-one matching of reference and hypothesis events within a collar."""

from collections.abc import Callable

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints
from kcat.metrics.timeline import Intervals

_LISTED_PAIRS = 100
"""Up to so many candidate partners for each event, on average, all pairs are held in memory."""


def match_events(
    reference: Intervals, hypothesis: Intervals, *, collar: float, onset_only: bool
) -> Ints:
    """The indices of the reference events that have a partner on their track."""
    rows, columns = (
        np.lexsort((side.offset, side.onset, side.track)) for side in (reference, hypothesis)
    )
    reference, hypothesis = reference.select(rows), hypothesis.select(columns)
    # Complex numbers sort by their real part first, so one search finds track and time.
    wanted, found = (side.track + 1j * side.onset for side in (reference, hypothesis))
    reach = 1j * (collar + 1e-6)  # generous: `close` rounds as sed_eval does
    starts = np.searchsorted(found, wanted - reach)
    stops = np.searchsorted(found, wanted + reach, "right")
    tolerance = np.maximum(collar, 0.5 * (reference.offset - reference.onset))

    def close(row: Ints | int, column: Ints | slice) -> Bools:
        near: Bools = abs(reference.onset[row] - hypothesis.onset[column]) <= collar
        if not onset_only:
            near &= abs(reference.offset[row] - hypothesis.offset[column]) <= tolerance[row]
        return near

    counts = stops - starts
    if counts.sum() > _LISTED_PAIRS * (len(rows) + len(columns)):
        windows = list(map(slice, starts, stops))
        return rows[_match_by_search(windows, close, hypothesis, reference.offset + tolerance)]
    left = np.arange(len(rows)).repeat(counts)
    right = np.arange(len(left)) + (stops - counts.cumsum()).repeat(counts)
    passed = close(left, right)
    return rows[_match_pairs(left[passed], right[passed])]


def _match_pairs(left: Ints, right: Ints) -> Ints:
    """The matched members of `left`, in a graph with an edge from each left[i] to right[i]."""
    if all(np.bincount(side).max(initial=0) <= 1 for side in (left, right)):
        return left  # no event is contested, which spares importing scipy

    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    graph = csr_matrix((np.ones(len(left), bool), (left, right)))
    return np.flatnonzero(maximum_bipartite_matching(graph, perm_type="column") >= 0)


def _match_by_search(
    windows: list[slice],
    close: Callable[[int, slice], Bools],
    hypothesis: Intervals,
    latest_offsets: Floats,
) -> Ints:
    """The matched reference events, in memory that is linear in the number of events.

    This is Pothen and Fan's depth-first search for augmenting paths. The partners that reference
    event i may have lie in `windows[i]`, and are found anew at each visit. The order of the search
    affects only its speed: events that must end soonest go first, and take the earliest offset.
    """
    partners = np.full(len(hypothesis.track), -1)
    free, unvisited = np.ones((2, len(partners)), bool)

    def augment(root: int) -> bool:
        path_rows, path_columns = [root], list[int]()
        while path_rows:
            window = windows[path_rows[-1]]
            reached = close(path_rows[-1], window)
            if not (choices := reached & free[window]).any():
                choices = reached & unvisited[window]
            if not choices.any():
                del path_rows[-1], path_columns[-1:]
                continue
            column = window.start + np.where(choices, hypothesis.offset[window], np.inf).argmin()
            path_columns.append(column)
            if free[column]:
                partners[path_columns], free[column] = path_rows, False
                return True
            unvisited[column] = False
            path_rows.append(partners[column])
        return False

    unmatched = np.argsort(latest_offsets, kind="stable").tolist()
    while len(rest := [row for row in unmatched if not augment(row)]) < len(unmatched):
        unmatched, unvisited[:] = rest, True
    return partners[~free]
