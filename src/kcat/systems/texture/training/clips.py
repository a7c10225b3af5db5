"""Training the clip classifier, and calibrating it on groups that it leaves out."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats, Ints, softmax
from kcat.core.corpus import OTHERS, Span
from kcat.data.examples import Example, Examples, FrameRange, seeded
from kcat.learn.ridge import Embedding, Ridge
from kcat.systems.texture.encoders.pretrained import Pretrained
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.model import ClipHead
from kcat.systems.texture.training.augmentation import Augmenter

log = logging.getLogger(__name__)

_WINDOW, _SCENE_WINDOW = 2_000, 500
_ROWS, _FRAMES = 5_000, 2_500_000
"""The most that the classifier takes. They bound the time, and the model at about 9 MB."""
_BACKGROUND = 200_000
"""The most frames of `others`. Hours of it would leave no room for the sounds' copies."""
_SHARES = 0.6, 0.4
"""Of the statistics and of the filters, in the distance between two clips."""
_ENCODER_SHARES = 0.33, 0.22, 0.45
"""The same, and of an encoder."""
_RECIPES = (
    (Augmenter.narrow,),
    (Augmenter.reverberate, Augmenter.colour),
    (Augmenter.colour, Augmenter.untrim),
    (Augmenter.crop, Augmenter.colour),
)
"""Each clip is also trained on after each of these, as far as there is room."""
_REJECTED = 0.1
"""The share of held-out clips that `--reject` turns away."""

Window = tuple[Example, FrameRange]


def windows_of(examples: Examples, rng: np.random.Generator) -> list[Window]:
    """The examples, with long ones cut up. Of too many, each class keeps its share."""
    size = _window(examples)
    windows = []
    for item in examples.items:
        recording, start, stop = item.whole
        borders = np.linspace(start, stop, max(1, round(item.whole.length / size)) + 1).astype(int)
        for first, last in pairwise(borders.tolist()):
            if item.timed or any(part.start < last and first < part.stop for part in item.parts):
                windows.append((item, FrameRange(recording, first, last)))
    seen, ranks, background = Counter[str](), [], 0
    for at in rng.permutation(len(windows)).tolist():
        item, stretch = windows[at]
        if item.variant == OTHERS and not examples.scenes:
            if background >= _BACKGROUND:
                continue
            background += stretch.length
        seen[item.variant] += 1
        ranks.append((seen[item.variant], at))
    return [windows[at] for at in sorted(at for _, at in sorted(ranks)[:_ROWS])]


def train_clips(examples: Examples, filters: Filters, seed: int) -> tuple[ClipHead, list[Span]]:
    """The classifier, and what it takes each example for when that one's group is left out."""
    rng = seeded(seed, "clips")
    windows = windows_of(examples, rng)
    if len(windows) == _ROWS:
        log.info("The clip classifier takes a sample of %d clips or windows", _ROWS)
    rows, sources = _rows(examples, replace(filters, encoder=None), windows, seed)
    if filters.encoder:  # copies keep their original's states, which saves most of the time
        states = np.array(
            [layers.ravel() for _, layers in encoded(examples, filters.encoder, windows)]
        )
        rows = np.hstack([rows, states[sources]])
    shares = _ENCODER_SHARES if filters.encoder else _SHARES
    families = [
        [len(block) for block in family]
        for family in filters.describe(examples.read(windows[0][1]))
    ]
    classes = examples.dictionary.classes
    column = {label: at for at, label in enumerate(classes)}
    truth = np.array([column[item.variant] for item, _ in windows])
    groups = np.unique([item.group for item, _ in windows], return_inverse=True)[1]
    targets = np.eye(len(classes))[truth[sources]] - 1 / len(classes)
    ridge, scores = Ridge.fit(
        Embedding.fit(rows, families, shares, rng), rows, targets, groups[sources]
    )

    # Without its group, a class may have too few examples left to speak for the whole model.
    pairs = Counter(zip(truth.tolist(), groups.tolist(), strict=True))
    left = np.bincount(truth)[truth] - [pairs[pair] for pair in zip(truth, groups, strict=True)]
    scores = scores[: len(windows)]
    head = ClipHead(
        ridge, _window(examples), inverse_temperature=12.0, min_score=0.25 * (1 - 1 / len(classes))
    )
    if (fair := left >= 3).any():
        inverse_temperature = _inverse_temperature(scores[fair], truth[fair])
        min_score = float(np.quantile(scores[fair].max(axis=1), _REJECTED))
        head = replace(head, inverse_temperature=inverse_temperature, min_score=min_score)

    by_span: dict[Span, list[Floats]] = {}
    for (item, _), row, others in zip(windows, scores, left, strict=True):
        if item.span and others:
            by_span.setdefault(item.span, []).append(row)
    odds = {
        span: softmax(head.inverse_temperature * np.mean(of_span, axis=0))
        for span, of_span in by_span.items()
    }
    return head, [
        replace(span, label=classes[probabilities.argmax()], confidence=float(probabilities.max()))
        for span, probabilities in odds.items()
    ]


def encoded(
    examples: Examples, encoder: Pretrained, windows: Sequence[Window]
) -> list[tuple[str, Floats]]:
    """The encoder's key for each window, and its description."""

    def encode(window: Window) -> tuple[str, Floats]:
        log_mel = examples.read(window[1])
        return encoder.key(log_mel), encoder.describe(log_mel, examples.archive.front_end)

    batches = jobs.run(
        lambda batch: list(map(encode, batch)), jobs.batches(windows), "Encoding clips"
    )
    return [pair for batch in batches for pair in batch]


def _window(examples: Examples) -> int:
    return _SCENE_WINDOW if examples.scenes else _WINDOW


def _rows(
    examples: Examples, filters: Filters, windows: Sequence[Window], seed: int
) -> tuple[Floats, Ints]:
    """The windows' vectors, then those of their changed copies; and the window of each row."""
    count, frames = len(windows), sum(stretch.length for _, stretch in windows)
    room = max(0, min(_ROWS, _FRAMES * count // frames) - count)
    copies = seeded(seed, "copies").permutation(count * len(_RECIPES))[:room] + count
    numbers = [*range(count), *sorted(copies.tolist())]

    def row(number: int) -> Floats:
        log_mel = examples.read(windows[number % count][1])
        if number >= count:
            acoustics = Augmenter(examples.archive.front_end, seeded(seed, f"copy {number}"))
            power = np.exp(log_mel - log_mel.max())
            for change in _RECIPES[number // count - 1]:
                power = change(acoustics, power)
            log_mel = np.log(power + np.float32(1e-30))
        return filters.vector(log_mel)

    batches = jobs.run(
        lambda batch: np.array(list(map(row, batch))), jobs.batches(numbers), "Describing clips"
    )
    return np.concatenate(batches), np.array(numbers) % count


def _inverse_temperature(scores: Floats, truth: Ints) -> float:
    """The one with the least log loss. A trace of doubt keeps it finite where nothing is wrong."""
    doubt = 1 / (len(truth) + 2)
    wanted = np.eye(scores.shape[1])[truth] * (1 - doubt) + doubt / scores.shape[1]

    def loss(inverse_temperature: float) -> float:
        return float(-(wanted * np.log(softmax(inverse_temperature * scores) + 1e-300)).sum())

    return float(min(np.geomspace(1, 50, 60), key=loss))
