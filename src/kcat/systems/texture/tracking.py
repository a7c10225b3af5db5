"""From the detectors' candidates in a stream to events: joined, verified, and placed on the frames.

Every decision depends on the candidates and the audio alone, never on how the stream was cut.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.stream import History
from kcat.systems.base import Candidate, Detection, Due
from kcat.systems.texture import borders
from kcat.systems.texture.features import windows
from kcat.systems.texture.narrow import CONTEXT, NarrowVerifier, is_narrow
from kcat.systems.texture.settings import STEP
from kcat.systems.texture.verifier import Verifier

_LENIENT = 100.0
"""A window is good if its score is one that gives at most so many false alarms an hour."""
_SURE, _DOUBT = 2.0, 0.03
"""A window's score loses `_DOUBT` for each log-odds by which the detector stays below `_SURE` in
it. The verifier is the better judge of unknown sounds, but the detector of which class it is."""
_PATIENCE = 48
"""Steps for which an event outlasts its last good window, or reaches back from its first."""
_SOON, _CALM = 2, 8
"""Steps that may be heard together: where there could be news at any moment, and at the most."""


@dataclass
class _Event:
    """An event that is still open. Its borders are in frames, and its windows in steps."""

    start: int
    stop: int
    """Of the candidates in it, as far as they are certain."""
    onset: int | None = None
    offset: int | None = None
    """The borders on the frames. The offset is None while a candidate lasts."""
    peak: float = -np.inf
    """The best score of its windows."""
    good_until: int | None = None
    """The end of the last window whose score kept the event alive."""
    peak_since: float = -np.inf
    """The best score after that."""
    checked: int = 0
    """The end of the last window that was scored."""
    checkpoints: Iterator[int] = field(init=False)
    next_check: int = field(init=False)

    def __post_init__(self) -> None:
        self.checkpoints = windows.checkpoints(self.start // STEP)
        self.next_check = next(self.checkpoints)


class Tracker:
    """The open events of one stream."""

    def __init__(
        self,
        verifier: Verifier,
        steps: dict[str, int],
        single_track: bool,
        narrow: NarrowVerifier | None = None,
    ) -> None:
        """`steps` has that of each class's detector, in the order of their log-odds. On a single
        track, events must not overlap, so no pause is bridged and no border is moved."""
        self._verifier, self._steps, self._single_track = verifier, steps, single_track
        self._narrow = narrow
        self._columns = {label: at for at, label in enumerate(verifier.classes)}
        self._step, self._odds_columns = min(steps.values()), {k: at for at, k in enumerate(steps)}
        self.histories: tuple[History, ...] = History(), History(), History()
        self.power, self.features, self.odds = self.histories
        """What the model's scorer has lately seen and said: the event bands, the features of each
        `STEP`, and the detectors' log-odds."""
        self._open: dict[str, _Event] = {}
        self._ended: list[Detection] = []
        self._offsets: dict[str, int] = {}
        """Of each class's last event, which the next must not overlap."""

    def update(
        self, candidates: Sequence[Candidate], settled: Callable[[str | None], float]
    ) -> list[Detection]:
        for candidate in candidates:
            self._extend(candidate)
        for label, event in list(self._open.items()):
            if event.offset is not None and settled(label) > event.stop + self._bridged(
                label, event
            ):
                self._close(label)
        needed = min([settled(None), *(event.stop for event in self._open.values())])
        self.power.forget(needed - (windows.LONGEST + 2 + CONTEXT) * STEP)
        self.features.forget(needed / STEP - windows.LONGEST - 2)
        self.odds.forget((needed - (windows.LONGEST + 2) * STEP) / self._step)
        ended, self._ended = self._ended, []
        return ended

    def sounding(self) -> list[Detection]:
        return [self._detection(label, e) for label, e in self._open.items() if e.onset is not None]

    def due(self, undecided: bool, sure: Collection[str]) -> Due:
        """A new event is first looked at some steps after its start, so until then none is late."""
        now = self.features.stop
        alert = now + (_SOON if undecided else next(windows.checkpoints(0)))
        calm = now + _CALM
        for label, event in self._open.items():
            if label in sure:  # its end is known only after the longest pause within it
                news = max(now, (event.stop + self._bridged(label, event)) // STEP) + _SOON
            elif event.offset is None:
                news = max(now, event.next_check) + 1  # the search is certain a step late
            else:
                continue
            alert = min(alert, news)
            if label in sure or event.good_until is not None:
                calm = min(calm, news)
        return Due(alert * STEP, calm * STEP)

    def _extend(self, candidate: Candidate) -> None:
        label, start, stop, ended = candidate
        event = self._open.get(label)
        if event and event.offset is not None and start > event.stop + self._bridged(label, event):
            self._close(label)
        event = self._open.setdefault(label, _Event(start, stop))
        event.stop, event.offset = stop, None
        # The detectors look one step ahead, so that step's features are there already.
        while event.next_check <= min(stop // STEP + 1, self.features.stop):
            until, event.next_check = event.next_check, next(event.checkpoints)
            event = self._check(label, event, until)
        if ended:
            if (until := min(-(-stop // STEP) + 1, self.features.stop)) > event.checked:
                event = self._check(label, event, until)
            event.offset = self._placed(borders.offset_near, label, stop, until)

    def _check(self, label: str, event: _Event, until: int) -> _Event:
        """Score the window that ends at step `until`. Returns the event that is open after it.

        A long event is cut where its windows turn good, and where they stop being so.
        """
        column, first = self._columns[label], event.start // STEP
        if event.onset is None:
            onset = self._placed(borders.onset_near, label, event.start, until)
            event.onset = max(onset, self._offsets.get(label, 0))
        start, _ = windows.window_until(first, until)
        score = self._score(column, start, until)
        score -= self._doubt(label, start * STEP, min(max(start + 1, until - 1) * STEP, event.stop))
        if score >= self._verifier.threshold(column, _LENIENT):
            if event.good_until is None and until - first > _PATIENCE:
                event = self._cut(label, event, start)
            event.good_until, event.peak_since = until, -np.inf
        else:
            event.peak_since = max(event.peak_since, score)
            if event.good_until and until - event.good_until > _PATIENCE:
                peak, event = event.peak_since, self._cut(label, event, event.good_until)
                event.peak = peak
        event.peak, event.checked = max(event.peak, score), until
        return event

    def _score(self, column: int, start: int, until: int) -> float:
        if self._narrow and is_narrow(self.power.rows(start * STEP, until * STEP)):
            power = self.power.rows(max(0, start - CONTEXT) * STEP, until * STEP)
            return self._narrow.score(power, until - start, column, like=self._verifier)
        return float(self._verifier.score([self.features.rows(start, until)], column)[0])

    def _doubt(self, label: str, start: int, stop: int) -> float:
        odds = self.odds.rows(start // self._step, stop // self._step)
        return _DOUBT * max(0.0, _SURE - float(odds[:, self._odds_columns[label]].max()))

    def _cut(self, label: str, event: _Event, step: int) -> _Event:
        """End an event at a step, and return the one that goes on from there."""
        rest = _Event(step * STEP, event.stop, onset=step * STEP)
        rest.checkpoints, rest.next_check = event.checkpoints, event.next_check
        event.offset = rest.start
        self._close(label)
        self._open[label] = rest
        return rest

    def _close(self, label: str) -> None:
        self._ended.append(detection := self._detection(label, self._open.pop(label)))
        self._offsets[label] = detection.stop

    def _detection(self, label: str, event: _Event) -> Detection:
        assert event.onset is not None
        confidence = self._verifier.confidence(self._columns[label], event.peak)
        offset = event.stop if event.offset is None else event.offset
        return Detection(label, event.onset, max(offset, event.onset + 1), confidence)

    def _bridged(self, label: str, event: _Event) -> int:
        """The longest pause that the event outlasts. Only a likely one reaches over any."""
        likely = not self._single_track and event.good_until is not None
        return int(self._verifier.gaps[self._columns[label]]) if likely else -1

    def _placed(
        self, near: Callable[[Floats, int], int], label: str, frame: int, until: int
    ) -> int:
        """A border on the frames, from those that are certainly there by step `until`."""
        if self._single_track or self._steps[label] < STEP:
            return frame
        reach = borders.REACH + borders.SIDE
        first = max(0, frame - reach)
        return first + near(self.power.rows(first, min(frame + reach, until * STEP)), frame - first)
