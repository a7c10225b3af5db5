"""Several Viterbi searches over the same scores, of which only those with news are run."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats
from kcat.search.graph import Graph
from kcat.search.viterbi import Segment, Viterbi


class Track(NamedTuple):
    graph: Graph
    labels: list[str | None]
    """What each unit's events are called; None for background."""
    beam: float
    trigger: tuple[int, float] | None = None
    """For a graph of background and one event: the column of the event's score, and the value
    above which the event gains on the background."""


class Found(NamedTuple):
    """A labelled unit on the best path, in steps."""

    label: str
    start: int
    stop: int
    support: float


class Tracks:
    """A track with a trigger sleeps while its background leads. That does not change its path."""

    def __init__(self, tracks: Sequence[Track], patience: int | None) -> None:
        self._tracks, self._patience = tracks, patience
        # With a patience, borders are settled at fixed steps, which a sleeping track would miss.
        triggers = [track.trigger if patience is None else None for track in tracks]
        self._columns = np.array([trigger[0] if trigger else 0 for trigger in triggers])
        self._levels = np.array([trigger[1] if trigger else -np.inf for trigger in triggers])
        self._track_of = {label: at for at, track in enumerate(tracks) for label in track.labels}
        self._awake: dict[int, tuple[Viterbi, int]] = {}
        """The search of each track that is awake, and the step at which it woke."""
        self._begun: dict[int, tuple[int | None, int, int]] | None = None
        self._steps: float = 0

    def push(self, scores: Floats, support: Floats | None) -> list[Found]:
        """The events that have now certainly ended. Both arrays have a row for each step."""
        for at in np.flatnonzero(scores.max(axis=0)[self._columns] >= self._levels).tolist():
            if at not in self._awake:
                track = self._tracks[at]
                search = Viterbi(track.graph, beam=track.beam, patience=self._patience)
                self._awake[at] = search, int(self._steps)
        self._steps, self._begun, found = self._steps + len(scores), None, []
        for at, (search, _) in sorted(self._awake.items()):
            found += self._named(at, search.push(scores, support))
            if self._levels[at] > -np.inf and search.is_idle():
                found += self._end(at)
        return found

    def flush(self) -> list[Found]:
        self._steps, self._begun = math.inf, None
        return [found for at in sorted(self._awake) for found in self._end(at)]

    @property
    def undecided(self) -> bool:
        """Whether some track is awake, but not certainly in an event."""
        return len(self._awake) > len(self.open())

    def open(self, *, supported: bool = False) -> list[Found]:
        """The events that have certainly begun, each as far as it certainly lasts."""
        return [
            Found(label, start, until, self._awake[at][0].support_so_far() if supported else 0.0)
            for at, (unit, start, until) in self._progress().items()
            if unit is not None and (label := self._tracks[at].labels[unit])
        ]

    def settled(self, label: str | None) -> float:
        """The step up to which the path of a label's track is certain, or that of every track."""
        progress = self._progress()
        asked = progress if label is None else progress.keys() & {self._track_of[label]}
        return min((progress[at][2] for at in asked), default=self._steps)

    def _progress(self) -> dict[int, tuple[int | None, int, int]]:
        """`Viterbi.begun` of each track that is awake, in the steps of the whole stream."""
        if self._begun is None:
            self._begun = {}
            for at, (search, woke) in sorted(self._awake.items()):
                unit, start, until = search.begun()
                self._begun[at] = unit, woke + start, woke + until
        return self._begun

    def _end(self, at: int) -> list[Found]:
        found = self._named(at, self._awake[at][0].flush())
        del self._awake[at]
        return found

    def _named(self, at: int, segments: Iterable[Segment]) -> list[Found]:
        labels, woke = self._tracks[at].labels, self._awake[at][1]
        return [
            Found(label, woke + start, woke + stop, support)
            for unit, start, stop, support in segments
            if (label := labels[unit])
        ]
