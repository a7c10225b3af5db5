"""Training the clip classifiers, and calibrating them on groups that they leave out."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints, sigmoid, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.data.example import Example, FrameRange
from kcat.data.examples import Examples, seeded
from kcat.decode.clips import PRESENT
from kcat.features import mel
from kcat.learn.logistic import logistic_line
from kcat.learn.ridge import Embedding, Ridge, RidgeFit, fit_through_centres
from kcat.systems.texture.clips import ClipHead
from kcat.systems.texture.features import bands
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.settings import BANDS, BANDWIDTHS, CLIPS
from kcat.systems.texture.training.augmentation import Augmenter

_COPIES: tuple[tuple[Callable[[Augmenter, Floats], Floats], ...], ...] = (
    (Augmenter.reverberate, Augmenter.microphone),
    (Augmenter.microphone, Augmenter.untrim),
    (Augmenter.crop, Augmenter.colour),
    (Augmenter.crop, Augmenter.reverberate),
)
"""Each clip is also trained on after each of these changes, as far as there is room."""
_ROUNDS = 2
"""Times that they are all drawn. The classifiers for narrower audio take only the first change."""
_USUAL_TAG_LINE = 10.0, -4.5
_REJECTED = 0.1
"""The share of held-out clips that fall below `ClipHead.min_score`."""

Window = tuple[Example, FrameRange]


def window_for(examples: Examples) -> int:
    return CLIPS.scene_window if examples.scenes else CLIPS.window


def windows_of(examples: Examples, rng: np.random.Generator) -> list[Window]:
    """The examples, with long ones cut up, and only a sample of a long background."""
    size = window_for(examples)
    windows = []
    for item in examples.items:
        recording, start, stop = item.whole
        borders = np.linspace(start, stop, max(1, round(item.whole.length / size)) + 1).astype(int)
        for first, last in pairwise(borders.tolist()):
            if item.timed or any(part.start < last and first < part.stop for part in item.parts):
                windows.append((item, FrameRange(recording, first, last)))
    kept, background = [], 0
    for at in rng.permutation(len(windows)).tolist():
        item, frames = windows[at]
        if item.variant == OTHERS and not (examples.scenes or item.checked):
            if background >= CLIPS.background:
                continue
            background += frames.length
        kept.append(at)
    return [windows[at] for at in sorted(kept)]


def train_clips(
    examples: Examples, filters: Filters, seed: int
) -> tuple[tuple[ClipHead, ...], list[Span]]:
    """The classifiers, and what the widest takes each example for when its group is left out.

    There is one for each bandwidth below that of the examples.
    """
    windows, present = _labelled(examples, windows_of(examples, seeded(seed, "clips")))
    classes, bandwidths = examples.dictionary.classes, head_bandwidths(filters)
    groups = np.unique([item.group for item, _ in windows], return_inverse=True)[1]
    # Without its group, a class may have too few examples left to speak for the whole model.
    truth = present.argmax(axis=1)
    pairs = Counter(zip(truth.tolist(), groups.tolist(), strict=True))
    left = present.sum(axis=0)[truth] - [pairs[pair] for pair in zip(truth, groups, strict=True)]
    described = [
        _describe(examples, filters, windows, bandwidth, seed, narrow=at > 0)
        for at, bandwidth in enumerate(bandwidths)
    ]

    def fit(at: int) -> tuple[ClipHead, Floats]:
        embedding, points, sources = described[at]
        targets = present[sources] - np.float32(0 if examples.tagging else 1 / len(classes))
        ridge, scores = _regression(points, targets, groups, sources, seed)
        fair = left >= 3
        if examples.tagging:
            slope, intercept = calibrate_tags(scores[fair], present[fair])
            return ClipHead(bandwidths[at], embedding, ridge, slope, -np.inf, intercept), scores
        calibration = calibrate(scores[fair], truth[fair])
        return ClipHead(bandwidths[at], embedding, ridge, *calibration), scores

    heads, scores = zip(
        *jobs.run(fit, range(len(bandwidths)), "Fitting the clip classifier"), strict=True
    )
    by_span: dict[Span, list[Floats]] = {}
    for (item, _), row, others in zip(windows, scores[0], left, strict=True):
        if item.span and others:
            by_span.setdefault(item.span, []).append(heads[0].calibrated(row))
    return heads, [
        replace(span, label=classes[at], confidence=confidence)
        for span, rows in by_span.items()
        for at, confidence in _answers(np.mean(rows, axis=0), tagging=examples.tagging)
    ]


def _labelled(examples: Examples, windows: list[Window]) -> tuple[list[Window], Bools]:
    """The windows with each tagged clip only once, and the classes of each."""
    column = {label: at for at, label in enumerate(examples.dictionary.classes)}
    same: dict[object, list[Window]] = {}
    for at, (item, frames) in enumerate(windows):
        same.setdefault(frames if item.tagged and examples.tagging else at, []).append(
            (item, frames)
        )
    present = np.zeros((len(same), len(column)), bool)
    for row, members in zip(present, same.values(), strict=True):
        row[[column[item.variant] for item, _ in members if item.variant in column]] = True
    return [members[0] for members in same.values()], present


def _answers(scores: Floats, *, tagging: bool) -> list[tuple[int, float]]:
    """The classes that `decode` would name, with their confidences."""
    confidences = sigmoid(scores) if tagging else softmax(scores)
    named = np.flatnonzero(confidences >= PRESENT).tolist() if tagging else []
    return [(at, float(confidences[at])) for at in named or [int(confidences.argmax())]]


def _regression(
    points: Floats, targets: Floats, groups: Ints, sources: Ints, seed: int
) -> tuple[Ridge, Floats]:
    """The regression, and the held-out scores of the windows, which are the first rows."""
    kernel = {"gamma": CLIPS.gamma, "ridge": CLIPS.ridge, "bias": 1.0}
    if len(points) <= CLIPS.rows:
        fitted = RidgeFit(points, targets, **kernel)
        return fitted.ridge, fitted.held_out(points[: len(groups)], groups, groups[sources])
    rng = seeded(seed, "centres")
    # Each class in turn gives one, so that a rare class has centres too.
    order = rng.permutation(len(points))
    seen = np.cumsum(present := targets[order] > 0, axis=0, dtype=np.int32)
    ranks = np.where(present, seen, len(points)).min(axis=1)
    centres = points[order[np.argsort(ranks, kind="stable")[: CLIPS.centres]]]
    folds = (rng.permutation(groups.max() + 1) % CLIPS.folds)[groups[sources]]
    ridge, scores = fit_through_centres(centres, points, targets, folds, **kernel)
    return ridge, scores[: len(groups)]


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


def calibrate_tags(scores: Floats, present: Bools) -> tuple[float, float]:
    """The slope and intercept that turn held-out scores into each class's log-odds."""
    line = logistic_line(scores.ravel(), present.ravel(), 1.0, _USUAL_TAG_LINE, (0.05, 0.2))
    return max(line[0], _USUAL_TAG_LINE[0] / 4), line[1]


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


def _describe(
    examples: Examples,
    filters: Filters,
    windows: Sequence[Window],
    bandwidth: float,
    seed: int,
    *,
    narrow: bool,
) -> tuple[Embedding, Floats, Ints]:
    """The embedding; the windows' points, then those of changed copies; and each one's window."""
    count, plain = len(windows), replace(filters, encoder=None)
    numbers = np.array([*range(count), *_copies(windows, seed, narrow=narrow)])
    # Copies keep their original's states, which saves most of the encoder's time.
    states = encoder_states(examples, filters, windows, bandwidth) if filters.encoder else None

    def row(number: int) -> Floats:
        log_mel = examples.read(windows[number % count][1])
        if number >= count:
            augmenter = Augmenter(filters.front_end, BANDS, seeded(seed, f"copy {number}"))
            power = np.exp(log_mel - log_mel.max())
            for change in _COPIES[(number // count - 1) % len(_COPIES)]:
                power = change(augmenter, power)
            log_mel = np.log(power + np.float32(mel.TINY))
        vector = plain.vector(log_mel, bandwidth)
        return np.append(vector, states[number % count]) if states else vector

    # The embedding is fitted to a sample, and any further rows are only kept as its points.
    sampled = np.zeros(len(numbers), bool)
    sampled[seeded(seed, "sample").permutation(len(numbers))[: CLIPS.rows]] = True
    rows = np.array(jobs.each(row, numbers[sampled].tolist(), "Describing clips"))
    families = filters.describe(examples.read(windows[0][1]), bandwidth)
    embedding = Embedding.fit(
        rows,
        [[len(block) for block in family] for family in families],
        CLIPS.shares_with_encoder if filters.encoder else CLIPS.shares,
        CLIPS.narrow_rank if narrow else CLIPS.rank,
        seeded(seed, "components"),
    )
    points = np.empty((len(numbers), embedding.basis.shape[1]), np.float16)
    points[sampled] = embedding(rows)
    if rest := numbers[~sampled].tolist():
        points[~sampled] = jobs.each(lambda at: embedding(row(at)), rest, "Describing more clips")
    return embedding, points, numbers % count


def _copies(windows: Sequence[Window], seed: int, *, narrow: bool) -> list[int]:
    """Copy n of window i has the number n × windows + i. A large corpus gets one for each."""
    count, frames = len(windows), sum(part.length for _, part in windows)
    room = min(CLIPS.rows, CLIPS.frames * count // frames) - count
    rng, kinds = seeded(seed, "copies"), 1 if narrow else len(_COPIES)
    rounds = (rng.permutation(count * kinds) + at * count * kinds for at in range(_ROUNDS))
    drawn = next(rounds) if narrow else np.concatenate(list(rounds))
    return sorted((drawn[: max(room, 0 if narrow else count)] + count).tolist())
