"""What every kind of model offers to the decoders."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kcat.core.arrays import Floats
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.grammar import Grammar
from kcat.core.stream import Chain, Stream
from kcat.search.graph import Unit


@dataclass(frozen=True)
class Decoding:
    """How to search a stream for events. None stands for what the model was trained with."""

    sensitivity: float = 0.5
    """From 0 to 1. Higher misses less, and raises more false alarms."""
    tracks: int | None = None
    """1 for a single stream of events, where the model would give each class a track."""
    penalty: float | None = None
    """The log score that each new event costs."""
    prior_weight: float = 1.0
    beam: float = 60.0
    """How far a path may fall behind the best, beyond the cost of a new event."""
    grammar: Grammar | None = None
    max_latency: float | None = None
    """Seconds after which a border is settled, whether or not all paths agree."""
    variants: bool = False
    """Name the acoustic variant, not its class."""

    def __post_init__(self) -> None:
        if not 0 < self.sensitivity < 1:
            raise KcatError(f"the sensitivity is {self.sensitivity}; it must lie between 0 and 1")
        if self.tracks not in (None, 1):
            raise KcatError("tracks is 1 for a single stream, or left out for one for each class")
        for name in "penalty", "prior_weight", "beam", "max_latency":
            if (value := getattr(self, name)) is not None and not 0 <= value < 1e12:
                raise KcatError(f"{name.replace('_', ' ')} is {value}; it must be a number from 0")

    @property
    def bonus(self) -> float:
        """What the sensitivity adds to an event's log score in each step."""
        return 2 * math.log(self.sensitivity / (1 - self.sensitivity))

    def penalty_or(self, fitted: float) -> float:
        return fitted if self.penalty is None else self.penalty


class Loop(NamedTuple):
    """One track: units that all start from and return to the same junction."""

    units: list[Unit]
    variants: list[str]
    penalty: float


class Verdict(NamedTuple):
    scores: Floats
    """For each variant; their softmax is the confidence."""
    familiar: bool = True
    """False if the clip is like none of the classes."""
    silent: bool = False
    """It holds no sound at all, so no class can be the answer."""


class Judge(Protocol):
    """Hears one clip, in blocks of any size."""

    def push(self, frames: Floats) -> None: ...

    def verdict(self) -> Verdict: ...


@dataclass(frozen=True, eq=False)
class Model(ABC):
    system: str
    front_end: FrontEnd
    dictionary: Dictionary

    def prepare(self) -> Stream:
        """From a recording's frames to as many of the kind that the classifier takes."""
        return Chain()

    @abstractmethod
    def judge(self) -> Judge:
        """For one clip of prepared frames."""

    @property
    def step(self) -> int:
        """Frames in each step of the search."""
        return 1

    @abstractmethod
    def scorer(self) -> Stream:
        """From prepared frames to the scores that the loops' units read, a row for each step."""

    @abstractmethod
    def posteriors(self, scores: Floats) -> Floats:
        """From those scores to the probability of each of the dictionary's classes."""

    @abstractmethod
    def loops(self, decoding: Decoding) -> list[Loop]:
        """The tracks of continuous decoding. A unit's support is its column of `posteriors`."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What `kcat info` says of this kind of model."""
