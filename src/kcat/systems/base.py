"""What every system offers to training, and what its model offers to the decoders."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.grammar import Grammar
from kcat.core.moments import Moments
from kcat.core.options import option, require_switches
from kcat.core.stream import Chain, History, Stream
from kcat.features.transform import FilterImages
from kcat.search.graph import Unit

if TYPE_CHECKING:
    from kcat.data.examples import Examples

R_co = TypeVar("R_co", covariant=True)

_NEAR = 0.9
"""The least ratio of two sample rates at which a model of one still serves the other."""


@dataclass(frozen=True)
class Decoding:
    """How to search a stream for events. None stands for what the model was trained with."""

    sensitivity: float = 0.5
    """From 0 to 1. Higher misses less, and raises more false alarms."""
    class_sensitivities: Mapping[str, float] = field(default_factory=dict)
    """For the classes that differ from `sensitivity`."""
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
        for sensitivity in self.sensitivity, *self.class_sensitivities.values():
            if not (isinstance(sensitivity, Real) and 0 < sensitivity < 1):
                raise KcatError(f"the sensitivity is {sensitivity!r}; it must lie between 0 and 1")
        require_switches(variants=self.variants)
        if self.tracks not in (None, 1):
            raise KcatError("tracks is 1 for a single stream, or left out for one for each class")
        for name in "penalty", "prior_weight", "beam", "max_latency":
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < 1e12):
                raise KcatError(f"{option(name)} is {value!r}; it must be a number from 0")

    def bonus(self, label: str) -> float:
        """A class's sensitivity as a log factor: 0 by default, and 4.4 at 0.9."""
        sensitivity = self.class_sensitivities.get(label, self.sensitivity)
        return 2 * math.log(sensitivity / (1 - sensitivity))

    def over(self, dictionary: Dictionary) -> "Decoding":
        """With each class that it names spelled as in a dictionary. Any other name is an error."""
        named = {dictionary.sound_named(k): s for k, s in self.class_sensitivities.items()}
        return replace(self, class_sensitivities=named)

    def penalty_or(self, fitted: float) -> float:
        return fitted if self.penalty is None else self.penalty


class Loop(NamedTuple):
    """One track of the search: units that all start from and return to the same junction."""

    units: list[Unit]
    variants: list[str]
    """The name of each unit."""
    penalty: float
    trigger: tuple[int, float] | None = None
    """For a track of silence and one event: the column, and the score above which it speaks for
    the event. Until it does, the track need not be searched."""


class Candidate(NamedTuple):
    """Frames in which the search has found a class."""

    label: str
    start: int
    stop: int
    ended: bool
    """Else it lasts at least until `stop`, and will be reported again."""


class Detection(NamedTuple):
    """An event, in frames."""

    label: str
    start: int
    stop: int
    confidence: float


class Due(NamedTuple):
    """The frames of a stream by which a search next wants to have heard them all."""

    alert: int
    """So that no event is announced later than it could be."""
    calm: int
    """While nothing in the audio suggests that one has begun."""


class EventJudge(Protocol):
    """Makes events of the candidates in one stream, and says how likely each is to be true."""

    histories: tuple[History, ...]
    """All that its scorer leaves for it to look at."""

    def update(
        self, candidates: Sequence[Candidate], settled: Callable[[str | None], float]
    ) -> list[Detection]:
        """Take new candidates, and return the events that have ended.

        `settled` gives the frame before which no further candidate of a class, or of any, starts.
        """

    def sounding(self) -> list[Detection]:
        """The open events, with their confidence so far. It never falls."""

    def due(self, undecided: bool, sure: Collection[str]) -> Due:
        """The search is `undecided` while it weighs whether some candidate has begun.

        `sure` has the classes whose open events are confident enough already.
        """


class ClipScores(NamedTuple):
    scores: Floats
    """A log score for each variant. Their softmax is the confidence. For a `tagging` model they are
    independent log-odds, and the sigmoid of each is its confidence."""
    in_distribution: bool = True
    """False if the clip is like none of the classes."""
    silent: bool = False
    """The clip holds no sound at all, so no class can be the answer."""
    known: float = 1.0
    """The probability that it is of any of the classes, by which the confidences are scaled."""


class ClipReader(Protocol[R_co]):
    """Makes something of one clip, whose frames come in blocks of any size."""

    def push(self, frames: Floats) -> None: ...

    def finish(self) -> R_co: ...


ClipScorer: TypeAlias = ClipReader[ClipScores]


class _MeanAndDeviation:
    def __init__(self) -> None:
        self._moments: Moments | None = None

    def push(self, frames: Floats) -> None:
        if len(frames):
            new = Moments.of(frames)
            self._moments = self._moments + new if self._moments else new

    def finish(self) -> Floats:
        assert self._moments
        deviation = np.sqrt(np.diag(self._moments.covariance))
        return np.concatenate([self._moments.mean, deviation], dtype=np.float32)


class Learned(Protocol):
    """What `kcat info` and `kcat plot filters` ask of a model, or of a stage's output."""

    @property
    def front_end(self) -> FrontEnd: ...

    def facts(self) -> dict[str, str]: ...

    def filter_images(self) -> list[FilterImages]: ...


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A trained recogniser. Its fields are stored in the model file under their names."""

    system: str
    front_end: FrontEnd
    dictionary: Dictionary
    scenes: bool
    """The classes are places, so in a stream the model names one of them at all times."""
    audio_rates: tuple[int, ...] = field(default=(), kw_only=True)
    """The sample rates that it was trained on, if it copes with no others. Else it is empty."""
    tagging: bool = field(default=False, kw_only=True)
    """It was trained on clips with several labels, and may give a clip several."""

    def objection_to_rate(self, rate: int) -> str | None:
        """Why the model would answer wrongly for audio at this sample rate, and the remedy."""
        heard, known = min(rate, self.front_end.rate), self.audio_rates
        if not known or any(_NEAR <= heard / trained <= 1 / _NEAR for trained in known):
            return None
        return (
            f"the audio's rate is {rate} Hz, but this {self.system} model was trained on "
            f"{' and '.join(map(str, known))} Hz, and would answer wrongly; train it with "
            f"{option('rate', min(rate, *known))}"
        )

    def require_rate(self, rate: int) -> None:
        if objection := self.objection_to_rate(rate):
            raise KcatError(objection)

    def prepare(self) -> Stream:
        """From the front end's frames to the frames that the scorers take, one for one."""
        return Chain()

    @abstractmethod
    def clip_scorer(self) -> ClipScorer:
        """A new scorer for the prepared frames of one clip."""

    def clip_embedder(self) -> ClipReader[Floats]:
        """The same for a clip's vector: by default, its frames' mean and standard deviation."""
        return _MeanAndDeviation()

    @property
    def step(self) -> int:
        """Frames in each step of the search."""
        return 1

    @abstractmethod
    def scorer(self) -> Stream:
        """From prepared frames to the scores that the loops' units read, a row for each step."""

    @abstractmethod
    def posteriors(self, scores: Floats) -> Floats:
        """From `scorer`'s rows to the probability of each class, shape (steps, classes)."""

    @abstractmethod
    def loops(self, decoding: Decoding) -> list[Loop]:
        """The tracks of continuous decoding. A unit's support is its column of `posteriors`."""

    def event_judge(self, decoding: Decoding) -> tuple[Stream, EventJudge] | None:
        """For a model that judges what the search finds: a judge, and the scorer that feeds it."""
        return None

    def min_confidences(self, decoding: Decoding) -> dict[str, float]:
        """For such a model, the confidence that an event of each class must reach.

        The sensitivity then changes nothing else.
        """
        return {}

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What `kcat info` says of this kind of model."""

    def filter_images(self) -> list[FilterImages]:
        """The time-frequency filters that it has learned, if any, for `kcat plot filters`."""
        return []

    def load_encoder(self, encoder: str | None = None, device: str | None = None) -> Self:
        """The model with its pretrained encoder loaded, from `encoder` if that has moved."""
        if encoder or device:
            raise not_applicable("encoder" if encoder else "device", self.system)
        return self


class StreamForecast(NamedTuple):
    """How one class can be expected to do in a stream."""

    found: float | None
    """The share of its held-out examples that were found, if any could be held out."""
    false_alarms: float
    """In an hour of busy, unknown sound."""
    nearest: str
    """The kind of unknown sound that comes nearest to setting it off."""
    includes: str | None = None
    """A kind of sound that its examples cannot be told from, and that therefore counts as it."""


class Trained(NamedTuple):
    model: Model
    held_out: list[Span] | None = None
    """What each example is taken for with its group left out, if the system finds that out."""
    streams: dict[str, StreamForecast] | None = None


@dataclass(frozen=True, eq=False)
class System(ABC):
    """A way to train a model: what the name and the options of `kcat train` stand for."""

    name: str
    features: str
    """The features that it is trained on, as `kcat.features.catalogue` names them."""
    seed: int

    NAMES: ClassVar[tuple[str, ...]]
    """Some names of systems of this class, with which to correct a mistyped one."""
    HOLDS_OUT: ClassVar[bool] = False
    """Whether `train` fills in `Trained.held_out`."""

    @classmethod
    @abstractmethod
    def named(cls, name: str, seed: int, options: dict[str, Any]) -> Self | None:
        """The system with this name, or None if it is another class's.

        It removes from `options` those that it uses.
        """

    def check(self, front_end: FrontEnd) -> None:  # noqa: B027
        """Refuse a front end that the system cannot work with, before any audio is read."""

    def prepare_folds(self, examples: "Examples", *, leave_one_out: bool) -> None:  # noqa: B027
        """Do once the work that the folds of a cross-validation would each repeat."""

    @abstractmethod
    def train(self, examples: "Examples", *, continuous: bool = True) -> Trained:
        """Without `continuous`, the model may lack what only a stream needs."""


def not_applicable(name: str, system: str) -> KcatError:
    return KcatError(f"{option(name)} does not apply to {system}")
