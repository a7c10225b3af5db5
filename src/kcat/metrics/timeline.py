"""Exact arithmetic on intervals, for any number of tracks at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kcat.core.arrays import Bools, Floats, Ints


class Intervals(NamedTuple):
    """Three columns of equal length. Intervals on different tracks never meet."""

    track: Ints
    onset: Floats
    offset: Floats

    def select(self, which: Bools | Ints) -> "Intervals":
        return Intervals(self.track[which], self.onset[which], self.offset[which])


def _keys(track: Ints, time: Floats) -> NDArray[Any]:
    """Complex numbers sort by their real part first, so these sort by track and then by time."""
    keys = track.astype(complex)
    keys.imag = time
    return keys


def union(intervals: Intervals) -> Intervals:
    """In order, with those that overlap joined and the empty dropped. Those that touch stay two."""
    intervals = intervals.select(intervals.offset > intervals.onset)
    track, onset, offset = intervals.select(np.lexsort((intervals.onset, intervals.track)))
    first = np.ones(len(track), bool)
    first[1:] = _keys(track, onset)[1:] >= np.maximum.accumulate(_keys(track, offset))[:-1]
    return Intervals(track[first], onset[first], np.maximum.reduceat(offset, np.flatnonzero(first)))


def without(intervals: Intervals, gaps: Intervals) -> tuple[Intervals, Ints]:
    """The pieces that the gaps leave, and the interval that each is from. `gaps` is a `union`."""
    track, onset, offset = intervals
    first = np.searchsorted(_keys(gaps.track, gaps.offset), _keys(track, onset), "right")
    counts = np.searchsorted(_keys(gaps.track, gaps.onset), _keys(track, offset)) - first + 1
    owners = np.arange(len(track)).repeat(counts)
    place = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    following = first[owners] + place
    onsets = np.where(place == 0, onset[owners], np.append(0.0, gaps.offset)[following])
    last = place == counts[owners] - 1
    offsets = np.where(last, offset[owners], np.append(gaps.onset, 0.0)[following])
    kept = (offsets > onsets) | (counts[owners] == 1)
    return Intervals(track[owners], onsets, offsets).select(kept), owners[kept]


class Timeline:
    """Two sets of intervals, cut at every border into pieces in which nothing changes.

    Piece i runs from border i to the next. One that joins two tracks is covered by nothing.
    """

    def __init__(self, first: Intervals, second: Intervals) -> None:
        tracks = np.concatenate([first.track, first.track, second.track, second.track])
        times = np.concatenate([first.onset, first.offset, second.onset, second.offset])
        order = np.lexsort((times, tracks))
        tracks, times = tracks[order], times[order]
        self.pieces = Intervals(tracks[:-1], times[:-1], times[1:])
        self.lengths: Floats = np.where(tracks[1:] == tracks[:-1], np.diff(times), 0.0)
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        self._borders = [ranks.reshape(2, -1) for ranks in np.split(rank, [2 * len(first.track)])]

    def depth(self, side: int) -> Ints:
        """For each piece, how many intervals of the first (0) or second (1) set cover it."""
        steps = np.zeros(len(self.lengths) + 1, np.int64)
        onsets, offsets = self._borders[side]
        steps[onsets], steps[offsets] = 1, -1
        return np.where(self.lengths > 0, steps.cumsum()[:-1], 0)

    def within(self, side: int, values: Floats | Bools) -> Floats:
        """For each interval of the first (0) or second (1) set, the sum of its pieces' values."""
        running = np.concatenate([[0.0], values.cumsum()])
        onsets, offsets = self._borders[side]
        sums: Floats = running[offsets] - running[onsets]
        return sums
