"""Training the clip classifiers, and calibrating them on groups that they leave out."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, Ints, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.data.examples import Example, Examples, FrameRange, seeded
from kcat.features import mel
from kcat.learn.ridge import Embedding, RidgeFit
from kcat.systems.texture.clips import ClipHead
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.settings import BANDS, BANDWIDTHS, CLIPS
from kcat.systems.texture.training.augmentation import Augmenter

log = logging.getLogger(__name__)

_COPIES: tuple[tuple[Callable[[Augmenter, Floats], Floats], ...], ...] = (
    (Augmenter.reverberate, Augmenter.microphone),
    (Augmenter.microphone, Augmenter.untrim),
    (Augmenter.crop, Augmenter.colour),
    (Augmenter.crop, Augmenter.reverberate),
)
"""Each clip is also trained on after each of these changes, as far as there is room."""
_NARROW_COPIES = 1
"""The classifiers for narrower audio than the examples take only so many, to save time."""
_REJECTED = 0.1
"""The share of held-out clips that fall below `ClipHead.min_score`."""

Window = tuple[Example, FrameRange]


def window_for(examples: Examples) -> int:
    return CLIPS.scene_window if examples.scenes else CLIPS.window


def windows_of(examples: Examples, rng: np.random.Generator) -> list[Window]:
    """The examples, with long ones cut up. Of too many, each class keeps its share."""
    size = window_for(examples)
    windows = []
    for item in examples.items:
        recording, start, stop = item.whole
        borders = np.linspace(start, stop, max(1, round(item.whole.length / size)) + 1).astype(int)
        for first, last in pairwise(borders.tolist()):
            if item.timed or any(part.start < last and first < part.stop for part in item.parts):
                windows.append((item, FrameRange(recording, first, last)))
    seen, ranks, background = Counter[str](), [], 0
    for at in rng.permutation(len(windows)).tolist():
        item, frames = windows[at]
        if item.variant == OTHERS and not examples.scenes:
            if background >= CLIPS.background:
                continue
            background += frames.length
        seen[item.variant] += 1
        ranks.append((seen[item.variant], at))
    return [windows[at] for at in sorted(at for _, at in sorted(ranks)[: CLIPS.rows])]


def train_clips(
    examples: Examples, filters: Filters, seed: int
) -> tuple[tuple[ClipHead, ...], list[Span]]:
    """The classifiers, and what the widest takes each example for when its group is left out.

    There is one for each bandwidth below that of the examples.
    """
    windows = windows_of(examples, seeded(seed, "clips"))
    if len(windows) == CLIPS.rows:
        log.info("The clip classifier takes a sample of %d clips or windows", CLIPS.rows)
    bandwidths = head_bandwidths(filters)
    classes = examples.dictionary.classes
    truth = np.array([classes.index(item.variant) for item, _ in windows])
    groups = np.unique([item.group for item, _ in windows], return_inverse=True)[1]
    # Without its group, a class may have too few examples left to speak for the whole model.
    pairs = Counter(zip(truth.tolist(), groups.tolist(), strict=True))
    left = np.bincount(truth)[truth] - [pairs[pair] for pair in zip(truth, groups, strict=True)]
    described = [
        _rows(examples, filters, windows, bandwidth, _NARROW_COPIES if at else len(_COPIES), seed)
        for at, bandwidth in enumerate(bandwidths)
    ]

    def fit(at: int) -> tuple[ClipHead, Floats]:
        rows, sources = described[at]
        sample = filters.describe(examples.read(windows[0][1]), bandwidths[at])
        embedding = Embedding.fit(
            rows,
            [[len(block) for block in family] for family in sample],
            CLIPS.shares_with_encoder if filters.encoder else CLIPS.shares,
            CLIPS.narrow_rank if at else CLIPS.rank,
            seeded(seed, "components"),
        )
        points = embedding(rows).astype(np.float16)
        targets = np.eye(len(classes))[truth[sources]] - 1 / len(classes)
        fitted = RidgeFit(points, targets, gamma=CLIPS.gamma, ridge=CLIPS.ridge, bias=1.0)
        scores = fitted.held_out(points[: len(windows)], groups, groups[sources])
        calibration = calibrate(scores[left >= 3], truth[left >= 3])
        return ClipHead(bandwidths[at], embedding, fitted.ridge, *calibration), scores

    heads, scores = zip(
        *jobs.run(fit, range(len(bandwidths)), "Fitting the clip classifier"), strict=True
    )
    by_span: dict[Span, list[Floats]] = {}
    for (item, _), row, others in zip(windows, scores[0], left, strict=True):
        if item.span and others:
            by_span.setdefault(item.span, []).append(heads[0].inverse_temperature * row)
    guesses = {span: softmax(np.mean(rows, axis=0)) for span, rows in by_span.items()}
    return heads, [
        replace(span, label=classes[guess.argmax()], confidence=float(guess.max()))
        for span, guess in guesses.items()
    ]


def head_bandwidths(filters: Filters) -> list[float]:
    """The bandwidths up to that of the examples that differ in their bands, the widest first."""
    usable = [bandwidth for bandwidth in BANDWIDTHS if bandwidth <= filters.bandwidth]
    counts = [bands.bands_below(filters.front_end, bandwidth) for bandwidth in usable]
    # At a low rate, few bands lie above a bandwidth; at a very high rate, few lie below.
    return [
        bandwidth
        for at, (bandwidth, count) in enumerate(zip(usable, counts, strict=True))
        if not at or BANDS // 3 < count < counts[at - 1] - 3
    ]


def calibrate(scores: Floats, truth: Ints) -> tuple[float, float]:
    """The inverse temperature with the least log loss on held-out scores, and `min_score`."""
    classes = scores.shape[1]
    if not len(truth):
        return 12.0, 0.25 * (1 - 1 / classes)
    doubt = 1 / (len(truth) + 2)  # keeps the temperature finite where nothing is wrong
    wanted = np.eye(classes)[truth] * (1 - doubt) + doubt / classes

    def loss(inverse_temperature: float) -> float:
        return float(-(wanted * np.log(softmax(inverse_temperature * scores.astype(float)))).sum())

    best = float(min(np.geomspace(1, 50, 60), key=loss))
    return best, float(np.quantile(scores.max(axis=1), _REJECTED))


def encoder_states(
    examples: Examples, filters: Filters, windows: Sequence[Window], bandwidth: float
) -> list[Floats]:
    """What the encoder makes of each window. Each is computed once, for all heads and folds."""
    encoder = filters.encoder
    assert encoder

    def encode(window: Window) -> tuple[str, Floats]:
        heard = filters.encoder_input(examples.read(window[1]), bandwidth)
        return encoder.key(heard), encoder.describe(heard, filters.front_end)

    pairs = jobs.each(encode, windows, "Encoding clips")
    encoder.cache.update(pairs)
    return [states for _, states in pairs]


def _rows(
    examples: Examples,
    filters: Filters,
    windows: Sequence[Window],
    bandwidth: float,
    copies: int,
    seed: int,
) -> tuple[Floats, Ints]:
    """The windows' vectors, then those of their changed copies; and the window of each row."""
    count, frames = len(windows), sum(part.length for _, part in windows)
    room = max(0, min(CLIPS.rows, CLIPS.frames * count // frames) - count)
    drawn = seeded(seed, "copies").permutation(count * copies)[:room] + count
    numbers, plain = [*range(count), *sorted(drawn.tolist())], replace(filters, encoder=None)

    def row(number: int) -> Floats:
        log_mel = examples.read(windows[number % count][1])
        if number >= count:
            augmenter = Augmenter(filters.front_end, BANDS, seeded(seed, f"copy {number}"))
            power = np.exp(log_mel - log_mel.max())
            for change in _COPIES[number // count - 1]:
                power = change(augmenter, power)
            log_mel = np.log(power + np.float32(mel.TINY))
        return plain.vector(log_mel, bandwidth)

    rows, sources = np.array(jobs.each(row, numbers, "Describing clips")), np.array(numbers) % count
    if filters.encoder:  # copies keep their original's states, which saves most of the time
        states = np.array(encoder_states(examples, filters, windows, bandwidth))
        rows = np.hstack([rows, states.reshape(count, -1)[sources]])
    return rows, sources
