"""Finding when a clip's classes sound, from tags that only say that they do.

A window of a clip that has a tag is scored by a regression that has never seen that clip. It is
high where the window is like those of other clips with the tag, and unlike those of clips without
it. The high windows are the targets of the next round. This is multiple-instance learning.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcat import jobs
from kcat.core.arrays import Bools, Floats, Ints, joined, runs
from kcat.core.corpus import OTHERS
from kcat.core.errors import some
from kcat.data.example import Example, FrameRange
from kcat.data.examples import Examples, seeded
from kcat.learn.ridge import RidgeFit
from kcat.systems.texture import borders
from kcat.systems.texture.background import QUANTUM, quantised
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.settings import STEP, WEAK

log = logging.getLogger(__name__)


class _Clip(NamedTuple):
    frames: FrameRange
    group: str
    labels: frozenset[str]
    weak: bool
    """Else its labels are known to hold throughout."""


def with_times(examples: Examples, embedder: Embedder, seed: int) -> Examples:
    """The examples with events and background in place of tagged clips."""
    if not examples.tagging:
        return examples
    clips, untouched = _clips(examples, seeded(seed, "tagged clips"))
    _warn_of_inseparable(clips)
    found = jobs.once(lambda: _localise(examples, clips, embedder, seed))
    timed = [
        item
        for clip, events in zip(clips, found, strict=True)
        if clip.weak
        for item in _timed(clip, dict(zip(sorted(clip.labels), events, strict=True)))
    ]
    return examples.only([*untouched, *timed])


def with_background(examples: Examples, timed: Examples) -> Examples:
    """The examples, and the longer pauses that `with_times` found, as clips with no tag."""
    known = set(examples.items)
    gaps = (item for item in timed.items if item.variant == OTHERS and item not in known)
    longer = sorted(gaps, key=lambda item: -item.whole.length)[: len(known) // 4]
    return replace(examples, items=(*examples.items, *longer)) if longer else examples


def _clips(examples: Examples, rng: np.random.Generator) -> tuple[list[_Clip], list[Example]]:
    """A sample of clips in which each class has its share, and the examples that need no times.

    Where many clips have several labels, one with a single label is a weak label too.
    """
    untimed = [item for item in examples.items if not item.timed and item.variant != OTHERS]
    share = len({i.whole for i in untimed if i.tagged}) / len({i.whole for i in untimed})
    weak = {item for item in untimed if item.tagged or share >= WEAK.tagged_share}
    labels: dict[tuple[FrameRange, str, bool], set[str]] = {}
    for item in examples.items:
        for part in [item.whole] if item in weak else item.parts:
            for piece in part.pieces(WEAK.piece):
                labels.setdefault((piece, item.group, item in weak), set()).add(item.variant)
    every = [_Clip(f, group, frozenset(own), flag) for (f, group, flag), own in labels.items()]
    clips, heard = [], dict.fromkeys(examples.by_variant, 0)
    for clip in sorted((every[at] for at in rng.permutation(len(every))), key=lambda c: not c.weak):
        if min(heard[label] for label in clip.labels) < WEAK.frames:
            clips.append(clip)
            heard |= {label: heard[label] + clip.frames.length for label in clip.labels}
    taken, all_weak = (sum(clip.weak for clip in some) for some in (clips, every))
    sample = f"a sample of {taken} of the {all_weak}" if taken < all_weak else f"the {taken}"
    log.info("Events are learned from %s clips that have tags and no times", sample)
    return sorted(clips), [item for item in examples.items if item not in weak]


def _warn_of_inseparable(clips: list[_Clip]) -> None:
    """Only clips without a tag show which sound it means."""
    holders: dict[str, list[int]] = {}
    for at, clip in enumerate(clips):
        for label in sorted(clip.labels):
            holders.setdefault(label, []).append(at)
    alike: dict[tuple[int, ...], list[str]] = {}
    for label, where in holders.items():
        alike.setdefault(tuple(where), []).append(label)
    for together, labels in alike.items():
        if len(together) == len(clips):
            log.warning("every clip has %s, so any sound may count as that", some(labels))
        elif len(labels) > 1:
            log.warning("%s always come together, so each may be taken for the rest", some(labels))


def _localise(
    examples: Examples, clips: list[_Clip], embedder: Embedder, seed: int
) -> list[list[Ints]]:
    """For each clip and each of its labels in order, the frames at which events start and stop."""

    def describe(clip: _Clip) -> Ints:
        power = embedder.filters.event_power(examples.read(clip.frames))
        steps = -(-len(power) // STEP)
        starts = np.arange(0, steps, WEAK.hop) - (WEAK.window - WEAK.hop) // 2
        return quantised(embedder(power, np.c_[starts, starts + WEAK.window].clip(0, steps)))

    described = jobs.each(describe, clips, "Describing tagged clips")
    vectors, classes = np.concatenate(described), examples.dictionary.sounds
    owners = np.arange(len(clips)).repeat([len(rows) for rows in described])
    blocks = np.array_split(np.array(classes), -(-len(classes) // WEAK.classes))

    def score(block: list[str]) -> Floats:
        return _scores(vectors, owners, clips, block, seeded(seed, f"tags from {block[0]}"))

    scored = jobs.run(score, [block.tolist() for block in blocks], "Finding the tagged sounds")
    starts = np.searchsorted(owners, np.arange(len(clips) + 1))
    columns = dict(zip(classes, (c for block in scored for c in block.T), strict=True))

    def place(at: int) -> list[Ints]:
        if not clips[at].weak:
            return []
        power = embedder.filters.event_power(examples.read(clips[at].frames))
        own = slice(starts[at], starts[at + 1])
        return [_events(columns[label][own], power) for label in sorted(clips[at].labels)]

    return jobs.each(place, range(len(clips)), "Placing the tagged sounds")


def _scores(
    vectors: Ints, owners: Ints, clips: list[_Clip], classes: list[str], rng: np.random.Generator
) -> Floats:
    """Each window's score for each of its clip's tags, as a share of the best in that clip."""
    tags = np.array([[label in clip.labels for label in classes] for clip in clips])[owners]
    weak = np.array([clip.weak for clip in clips])[owners]
    groups = np.unique([clip.group for clip in clips], return_inverse=True)[1][owners]
    # Each class in turn gives a window, and so do the clips with none of them, several times.
    order = rng.permutation(len(vectors))
    kinds = np.c_[tags, ~tags.any(axis=1)][order]
    ranks = np.cumsum(kinds, axis=0) / np.r_[np.ones(len(classes)), WEAK.untagged]
    chosen = order[np.argsort(np.where(kinds, ranks, np.inf).min(axis=1))[: WEAK.rows]]
    asked = np.union1d(np.flatnonzero(tags.any(axis=1) & weak), chosen)
    starts = np.flatnonzero(np.diff(owners[asked], prepend=-1))
    shares = tags.astype(np.float32)
    fit = RidgeFit(vectors[chosen], shares[chosen], gamma=WEAK.gamma * QUANTUM**2, ridge=WEAK.ridge)
    for _ in range(WEAK.rounds):
        scores = fit.held_out(vectors[asked], groups[asked], groups[chosen])
        # What all clips have, such as their noise floor, scores the share of them with the tag.
        floors = [
            np.quantile(column[~has], WEAK.floor) if not has.all() else 0
            for column, has in zip(scores.T, tags[asked].T, strict=True)
        ]
        scores = (scores - floors).clip(1e-4)
        best = np.maximum.reduceat(scores, starts).repeat(np.diff([*starts, len(asked)]), axis=0)
        shares[asked] = np.where(weak[asked, None], scores / best, 1) * tags[asked]
        fit.aim_at(np.interp(shares[chosen], WEAK.target_range, (0, 1)))
    return shares.astype(np.float16)


def _events(shares: Floats, power: Floats) -> Ints:
    frames = WEAK.hop * STEP
    events = joined(runs(shares >= WEAK.present) * frames, WEAK.pause).clip(max=len(power))
    peaks = [shares[start // frames : -(-stop // frames)].max() for start, stop in events.tolist()]
    events = events[np.array(peaks) >= WEAK.peak]
    levels = np.array([power[start:stop].mean() for start, stop in events.tolist()])
    placed = []
    for start, stop in events[levels >= WEAK.faint * levels.max(initial=0)].tolist():
        # A window scores as soon as it touches a sound, so the true borders may lie well inside.
        inwards = min(WEAK.inwards, (stop - start) // 2)
        onset = borders.onset_near(power, start, inwards)
        offset = borders.offset_near(power, stop, inwards)
        placed.append((onset, offset) if onset < offset else (start, stop))
    return joined(np.array(placed, int).reshape(-1, 2), 1)


def _timed(clip: _Clip, events: dict[str, Ints]) -> Iterator[Example]:
    recording, first, _ = clip.frames
    depth = np.zeros(clip.frames.length, int)
    for start, stop in np.concatenate(list(events.values())).tolist():
        depth[start:stop] += 1

    def ranges(mask: Bools, start: int = 0) -> list[FrameRange]:
        return [FrameRange(recording, *pair) for pair in (runs(mask) + first + start).tolist()]

    for label, pairs in events.items():
        for start, stop in pairs.tolist():
            frames = FrameRange(recording, first + start, first + stop)
            alone = tuple(ranges(depth[start:stop] == 1, start))
            yield Example(frames, label, clip.group, True, alone)
    for gap in ranges(depth == 0):
        yield Example(gap, OTHERS, clip.group, True, (gap,))
