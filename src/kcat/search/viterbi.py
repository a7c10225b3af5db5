"""The Viterbi search as a stream, with partial traceback (Kraft, section 3.4)."""

from typing import TypeAlias

import numpy as np

from kcat.core.arrays import Floats
from kcat.search.graph import Graph
from kcat.search.kernel import Links, Tokens, kernel_for

_ROOM = 1 << 15
"""The most links that one call of the kernel may add."""
_SPARE = 256
"""Links that there is room for beyond the need, so that small blocks seldom have to make more."""


Segment: TypeAlias = tuple[int, int, int, float]
"""A unit on the best path, its first frame, the one after its last, and its mean support."""


class Viterbi:
    """Takes frame scores as they come, and gives out each segment once all paths agree on it.

    Paths more than `beam` below the best are dropped. With a `patience`, a border is settled in
    favour of the best path at most that many frames after it.
    """

    def __init__(self, graph: Graph, *, beam: float = np.inf, patience: int | None = None) -> None:
        self._graph, self._beam, self._patience = graph, float(beam), patience
        states = len(graph.column)
        self._tokens = Tokens(np.full(states, -np.inf), np.zeros(states, int), np.zeros(states))
        self._links = Links._make([*np.zeros((3, _SPARE), int), np.zeros(_SPARE)])
        self._used = 1
        self._root = 0  # the last link that was given out
        self.frame = 0

    def push(self, scores: Floats, support: Floats | None = None) -> list[Segment]:
        """Both arrays have a row for each frame. Returns the segments that are now certain."""
        scores = np.ascontiguousarray(scores, np.float32)
        support = scores if support is None else np.ascontiguousarray(support, np.float32)
        patience = self._patience
        tick = max(1, _ROOM // self._graph.junctions if patience is None else patience // 4)
        segments, start = [], 0
        while start < len(scores):
            stop = min(len(scores), start + tick - self.frame % tick)
            self._advance(scores[start:stop], support[start:stop])
            if patience is not None and self.frame % tick == 0:
                self._force(self.frame + tick - 1 - patience)
            segments += self._trace(self._common_link())
            start = stop
        return segments

    def flush(self) -> list[Segment]:
        """The rest of the best path."""
        if not self.frame:
            return []
        state = int(self._totals().argmax())
        link = int(self._tokens.link[state])
        start = int(self._links.stop[link])
        support = float(self._tokens.support[state]) / (self.frame - start)
        return [
            *self._trace(link),
            (int(self._graph.unit[state]), start, self.frame, support),
        ]

    def unit_scores(self) -> Floats:
        """For each unit, the score of the best path that leaves it now."""
        return np.maximum.reduceat(self._totals(), self._graph.first_state[:-1])

    def begun(self) -> tuple[int | None, int, int]:
        """The unit after the last segment, its first frame, and a frame until which it lasts.

        If the paths do not yet agree on the unit, it is None, and lasts no time.
        """
        links, units = self._links, set()
        start, until = links.stop.item(self._root), self.frame
        for state, link in self._living():
            unit = self._graph.unit.item(state)
            while link != self._root:
                until = min(until, links.stop.item(link))
                unit, link = links.unit.item(link), links.parent.item(link)
            units.add(unit)
        return (units.pop(), start, until) if len(units) == 1 else (None, start, start)

    def support_so_far(self) -> float:
        """The mean support of the unit after the last segment, on the best path."""
        state = int(self._tokens.score.argmax())
        link, stop, support = self._tokens.link[state], self.frame, self._tokens.support[state]
        while link != self._root:
            stop, support = int(self._links.stop[link]), self._links.support[link]
            link = self._links.parent[link]
        return float(support / (stop - self._links.stop[link]))

    def is_idle(self) -> bool:
        """Whether the first state leads by more than it costs to enter any other.

        Every future path then goes through it, so the search could start afresh from here.
        """
        first, *others = self._tokens.score.tolist()
        return bool(first + min(self._graph.entry_weight.tolist()) > max(others))

    def _advance(self, scores: Floats, support: Floats) -> None:
        if self._used + (room := len(scores) * self._graph.junctions) > len(self._links.parent):
            self._collect(room)
        advance = kernel_for(len(scores) * len(self._graph.column))
        state = self._graph, self._tokens, self._links, self._used, self.frame
        self._used = advance(*state, scores, support, self._beam)
        self.frame += len(scores)

    def _totals(self) -> Floats:
        """Each path's score if it ends here. Where none may, all are cut short."""
        stayed = self.frame - self._links.stop[self._tokens.link]
        long_enough = stayed >= self._graph.minimum[self._graph.unit]
        totals = np.where(long_enough, self._tokens.score + self._graph.leave, -np.inf)
        return totals if totals.max() > -np.inf else self._tokens.score

    def _living(self) -> list[tuple[int, int]]:
        """The state and the last link of each path that is still followed."""
        scores, links = self._tokens.score.tolist(), self._tokens.link.tolist()
        return [(state, link) for state, link in enumerate(links) if scores[state] > -np.inf]

    def _living_links(self) -> set[int]:
        return {link for _, link in self._living()} or {self._root}

    def _common_link(self) -> int:
        """The newest link that every living path passes through."""
        links = self._living_links()
        while len(links) > 1 and self._root not in links:
            links.remove(newest := max(links))
            links.add(int(self._links.parent[newest]))
        return min(links)

    def _trace(self, link: int) -> list[Segment]:
        """The segments from the root to `link`, which becomes the root."""
        if link == self._root:
            return []
        links, path = self._links, [link]
        while path[-1] != self._root:
            path.append(links.parent.item(path[-1]))
        self._root, order = link, np.array(path[::-1])
        borders, finished = links.stop[order], order[1:]
        columns = (
            links.unit[finished],
            borders[:-1],
            borders[1:],
            links.support[finished] / np.diff(borders),
        )
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _force(self, horizon: int) -> None:
        """Leave no path whose borders up to frame `horizon` are not the best path's."""
        score, links = self._tokens.score, self._links
        past = np.where(score > -np.inf, self._tokens.link, self._root)
        while (late := (links.stop[past] > horizon) & (past != self._root)).any():
            past[late] = links.parent[past[late]]
        settled = past[score.argmax()]
        # A new event needs time to earn back its penalty. Were it dropped like the others, a short
        # patience would never let the current one end, so its start is put off instead.
        rivals = (past != settled) & (past == self._tokens.link) & (links.parent[past] == settled)
        score[(past != settled) & ~rivals] = -np.inf
        postponed, start, border = past[rivals], links.stop[settled], min(horizon + 1, self.frame)
        self._tokens.support[rivals] *= (self.frame - border) / (self.frame - links.stop[postponed])
        links.support[postponed] *= (border - start) / (links.stop[postponed] - start)
        links.stop[postponed] = border

    def _collect(self, room: int) -> None:
        """Free the links that no living path needs, and make room for more."""
        needed = {self._root}
        for link in self._living_links():
            while link not in needed:
                needed.add(link)
                link = int(self._links.parent[link])
        kept = np.array(sorted(needed))
        spare = 2 * room + len(kept) + _SPARE
        self._links = Links._make(
            np.append(column[kept], np.zeros(spare, column.dtype)) for column in self._links
        )
        # Links that were not kept belong to dead tokens, and may point anywhere.
        for pointers in self._links.parent[: len(kept)], self._tokens.link:
            pointers[:] = np.searchsorted(kept, pointers).clip(max=len(kept) - 1)
        self._root, self._used = 0, len(kept)
