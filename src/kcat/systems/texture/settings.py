"""The texture system's settings, with their reasons. Times are in frames of 10 ms unless named.

Those of training may change freely. What a stored model depends on is stored in it, or is in
`features/`, where a change needs a migration.
"""

from dataclasses import dataclass, field

from kcat.learn.network import Plan

BANDS, SHIFT = 64, 0.01
"""The front end that every size here is counted in: mel bands, and seconds between frames."""
STEP = 8
"""Frames in a step of the verifier, and of the detector for all but the shortest sounds."""
BANDWIDTHS = float("inf"), 7_300.0, 3_700.0
"""The Hz that survive in full-band audio, and in audio sampled at 16 and at 8 kHz."""


@dataclass(frozen=True)
class ClipSettings:
    window: int = 2_000
    """A longer clip is described in parts of this length."""
    scene_window: int = 500
    """The same for scenes, which are also tracked in such steps."""
    rows: int = 5_000
    """Up to so many clips and copies, the regression is exact; its time grows with their cube."""
    frames: int = 2_500_000
    """The most frames in those rows, which bounds the time to describe them."""
    centres: int = 4_000
    folds: int = 5
    """A regression on more rows goes through so many of them, and is held out in folds."""
    background: int = 200_000
    """The most frames of `others`. Hours of it would leave no room for the sounds' copies."""
    shares: tuple[float, ...] = 0.6, 0.4
    """The weight of the statistics and of the filters in the distance between two clips."""
    shares_with_encoder: tuple[float, ...] = 0.33, 0.22, 0.45
    rank: int = 400
    """Principal components. More gain under a point, and make the model larger."""
    narrow_rank: int = 200
    """The same for narrow-band audio, which has less to tell."""
    gamma: float = 0.7
    """Of the Gaussian kernel, for squared distances of about 1."""
    ridge: float = 0.05
    filter_clips: int = 600
    """The most clips that patches are drawn from, to learn filters."""


@dataclass(frozen=True)
class MixtureSettings:
    steps: int = 96
    """The length of a mixture."""
    pauses: tuple[int, ...] = 16, 32
    """The mean steps between events, for each of its tracks. Two tracks teach overlap."""
    empty: float = 0.07
    """The share of mixtures that are background alone."""
    snr: tuple[float, float] = 0, 25
    """The range of dB by which events are above the background."""
    clean: float = 0.15
    """The share of mixtures with up to 30 dB more, as in a very quiet room."""
    spread: float = 7
    """The most dB by which an event is above or below its mixture's level."""
    recorded: float = 0.7
    """The share of backgrounds that come from the user's recordings, if there are any."""
    from_start: float = 0.4
    """The share of those that begin where the recording does, as its first event has no past."""
    recorded_level: tuple[float, float] = -70, -25
    """The dB of full scale that a recorded background may have."""
    noise_level: tuple[float, float] = -75, -40
    """The same for a synthetic noise floor. Steady sound that is louder may be an event."""
    speed: float = 0.15
    """The most log factor by which an event is sped up or slowed down."""
    shift: float = 2.5
    """The most bands by which its spectrum is moved."""
    equaliser: float = 4.0
    """The dB by which its colour varies."""
    room: float = 0.3
    """The share of events that get a simulated room, and again a simulated microphone."""
    narrow: float = 0.15
    """The share of mixtures with the bandwidth of a telephone."""
    pause: int = 150
    """Quiet of this length within a clip parts two events."""
    long: int = 100
    """An event that is longer may be cut short or looped. A knock or a note stays whole."""
    looped: float = 0.06
    cut: float = 0.44
    """The shares of those that are."""
    piece: int = 3_000
    """The most frames of a sound or a background that are kept together."""
    event_frames: int = 500_000
    """The most frames of events that are held in memory. A larger corpus is sampled."""
    background_frames: int = 200_000


@dataclass(frozen=True)
class DetectorSettings:
    networks: int = 2
    """Averaging a second one gains about two points of FOVERLAP."""
    mixtures: int = 2_000
    """For each network, from `enough` examples on."""
    updates: int = 3_500
    enough: int = 350
    """From this many examples on, training makes the full number of mixtures and updates."""
    least_effort: float = 0.2
    """The share of them that even the smallest corpus gets."""
    plan: Plan = field(default=Plan())
    small_plan: Plan = field(default=Plan(local=64, hidden=128, batch=4, rate=3e-3))
    small_mixtures: float = 0.625
    """Such a corpus does as well with a smaller network, on this share of the mixtures. With 450
    examples of 20 classes, it would lose three points of FOVERLAP."""
    encoded: float = 0.7
    """The share of them that is made where each mixture must pass through an encoder."""
    short: int = 25
    """A class whose median event is shorter than this gets finer steps than `STEP`."""
    filter_mixtures: int = 60
    """Mixtures that the filters for those finer steps are learned from."""
    thresholds: tuple[float, ...] = -1.0, -3.0, -4.0
    classes: tuple[int, ...] = 1, 20, 500
    """The log-odds above which a step speaks for an event, with so many classes. They are low, as a
    verifier follows, and lower where each class is rarer in the mixtures."""
    short_threshold: float = -0.5
    """For short sounds, whose repeats would else run together."""
    penalty: float = 3.0
    """The evidence that an event must gather to begin, and the quiet to end."""
    gap: float = 0.3
    """Pauses up to this share of a class's median length lie within one event."""


@dataclass(frozen=True)
class VerifierSettings:
    false_alarms: float = 1.0
    """For each class, in an hour of busy, unknown sound."""
    mixtures: int = 30
    """For each class. They give 40 to 80 events."""
    mixture_range: tuple[int, int] = 120, 4_000
    """The fewest and the most mixtures for all classes together."""
    positives: int = 300
    """The most windows of each class that are trained on."""
    negatives: int = 2_400
    """Half are drawn at random, and half are those that a first fit gets most wrong."""
    classes: int = 7
    """Classes that share one regression. More get several, so that time grows linearly."""
    gamma: float = 5.0
    """Of the Gaussian kernel. It is narrow, so that a strange sound scores near 0."""
    ridge: float = 0.25
    background: int = 200_000
    """The most frames of the user's `others` that windows are taken from."""
    corrections: int = 2_000
    """The most accepted and rejected detections that windows are taken from."""
    correction_weight: float = 4.0
    """Each of those windows counts as so many others."""
    distinct: float = 0.7
    """A class that a trial finds this often has every kind of the background count against it."""
    least: float = 0.35
    """The lowest threshold of a class, as a share of its held-out examples' median score."""
    tail: int = 40
    """Each class's threshold is extrapolated from this many of its worst false alarms."""
    margin: float = 2.5
    """Real unknown sound passes this many times as often as the built-in background predicts."""
    events_an_hour: float = 10.0
    """Confidences are calibrated for a stream in which each class occurs this often."""
    accepted: float = 0.05
    """The share of unknown clips that may pass for some class when clips can be rejected."""


@dataclass(frozen=True)
class WeakSettings:
    tagged_share: float = 0.2
    """Where this share of the clips has several labels, no clip's label is taken to fill it."""
    piece: int = 3_000
    """A longer clip counts as several, each with all its tags."""
    frames: int = 100_000
    """The most frames of clips that are searched for each class."""
    window: int = 8
    hop: int = 2
    """In steps."""
    classes: int = 10
    rows: int = 4_000
    """The classes that share one regression, and the windows that it is trained on."""
    untagged: float = 3.0
    """Clips with none of those classes give so many times as many windows as one class does."""
    gamma: float = 1.0
    ridge: float = 1.0
    rounds: int = 2
    floor: float = 0.8
    """Scores count from this quantile of those in clips without the tag."""
    target_range: tuple[float, float] = 0.3, 0.7
    """Between these shares of its clip's best score, a window's next target rises from 0 to 1."""
    present: float = 0.15
    peak: float = 0.6
    """An event lasts while its windows have the first share, and must reach the second."""
    inwards: int = 64
    """The most by which a border then moves in, to a sharp rise or fall."""
    faint: float = 0.01
    """Under this share of the power of a tag's loudest event in a clip, one is the noise floor."""
    pause: int = 80
    """Shorter pauses lie within one event."""


CLIPS = ClipSettings()
MIXTURES = MixtureSettings()
DETECTOR = DetectorSettings()
VERIFIER = VerifierSettings()
WEAK = WeakSettings()
