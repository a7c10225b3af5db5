"""Which of a stream's events are announced, and when."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias

from kcat.core import limits
from kcat.core.corpus import Event
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.options import option

Seconds: TypeAlias = float | Mapping[str | None, float]
"""For all classes, or for each by name. The key None stands for the rest."""

_PAUSE_SHARE = 0.05
"""The default `max_pause`, as a share of `min_duration`: a long sound is seldom heard unbroken."""
_TO_NOTICE, _TO_BE_SURE = 2.0, 30.0
"""Seconds after a pause's limit in which a sound that resumed in time may yet be noticed, and in
which one that was noticed may yet turn out to be of the class."""


class Change(NamedTuple):
    """The start or the end of an event."""

    state: Literal["start", "end"]
    label: str
    onset: float
    offset: float | None
    """None at a start."""
    confidence: float
    """At a start, the confidence so far."""


class Rule(NamedTuple):
    """`Rules` for one class."""

    min_duration: float
    max_pause: float
    cooldown: float


@dataclass(frozen=True)
class Rules:
    only: Collection[str] | None = None
    """The classes to listen for; by default all."""
    min_duration: Seconds = field(default_factory=dict)
    """An event is announced once it has lasted so long, and a shorter one never."""
    max_pause: Seconds = field(default_factory=dict)
    """Events of a class that are at most so far apart count as one."""
    cooldown: Seconds = field(default_factory=dict)
    """After an announced event has ended, its class is not announced for so long."""

    def over(self, dictionary: Dictionary) -> dict[str, Rule]:
        """The rule of each class that is listened for. A name that is no class is an error."""
        only = [self.only] if isinstance(self.only, str) else self.only
        if only is not None and not (isinstance(only, Collection) and len(only)):
            raise KcatError(f"{option('only')} is {only!r}; it must be a list of classes")
        labels = dictionary.sounds if only is None else map(dictionary.sound_named, only)
        least, pause, cooldown = (self._by_class(name, dictionary) for name in Rule._fields)

        def rule(label: str) -> Rule:
            duration = least.get(label, least.get(None, 0.0))
            return Rule(
                duration,
                pause.get(label, pause.get(None, _PAUSE_SHARE * duration)),
                cooldown.get(label, cooldown.get(None, 0.0)),
            )

        return {label: rule(label) for label in labels}

    def _by_class(self, name: str, dictionary: Dictionary) -> dict[str | None, float]:
        given = getattr(self, name)
        values = given if isinstance(given, Mapping) else {None: given}
        for value in values.values():
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and 0 <= value <= limits.SECONDS):
                raise KcatError(
                    f"{option(name)} is {value!r}; it must be from 0 to {limits.SECONDS} seconds"
                )
        return {
            None if label is None else dictionary.sound_named(label): float(value)
            for label, value in values.items()
        }


@dataclass
class _Open:
    event: Event
    """As far as it certainly lasts."""
    latest_onset: float
    """That of the last event that was joined into it."""
    paused: bool = False
    announced: bool = False


class Announcer:
    """Turns what the search finds into starts and ends, by the rule of each label."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._rules = rules
        self._open: dict[str, _Open] = {}
        self._quiet_until: dict[str, float] = {}

    def update(
        self,
        ended: Sequence[Event],
        sounding: Sequence[Event],
        now: float,
        doubtful: Mapping[str, float] = {},
    ) -> list[Change]:
        """Take the events that have ended, and those that last at least until their offset.

        `doubtful` has the onset of each open event, sure or not. At the end, `now` is infinite.
        """
        changes = [
            change
            for events, paused in ((ended, True), (sounding, False))
            for event in events
            if event.label in self._rules
            for change in self._extend(event, paused)
        ]
        for label, held in list(self._open.items()):
            limit = held.event.offset + self._rules[label].max_pause
            wait = _TO_BE_SURE if doubtful.get(label, math.inf) <= limit else _TO_NOTICE
            if now == math.inf or (held.paused and now > limit + wait):
                changes += self._close(label)
        return changes

    def sounding(self) -> list[Event]:
        """The events whose start was announced, and whose end was not."""
        return [held.event for held in self._open.values() if held.announced]

    @property
    def is_timing(self) -> bool:
        """Whether a rule holds back some start or end, which time alone will release."""
        return any(held.paused or not held.announced for held in self._open.values())

    def _extend(self, event: Event, paused: bool) -> Iterable[Change]:
        label, rule = event.label, self._rules[event.label]
        held = self._open.get(label)
        is_new = held is not None and event.onset != held.latest_onset
        if held and is_new and event.onset > held.event.offset + rule.max_pause:
            yield from self._close(label)
        held = self._open.setdefault(label, _Open(event, event.onset))
        if event.onset != held.event.onset:
            confidence = max(held.event.confidence, event.confidence)
            held.latest_onset = event.onset
            event = replace(held.event, offset=event.offset, confidence=confidence)
        held.event, held.paused = event, paused
        due = max(event.onset + rule.min_duration, self._quiet_until.get(label, 0.0))
        if not held.announced and event.offset >= due:
            held.announced = True
            yield Change("start", label, event.onset, None, event.confidence)
        if paused and not rule.max_pause:
            yield from self._close(label)

    def _close(self, label: str) -> list[Change]:
        held = self._open.pop(label)
        if not held.announced:
            return []
        event = held.event
        self._quiet_until[label] = event.offset + self._rules[label].cooldown
        return [Change("end", label, event.onset, event.offset, event.confidence)]
