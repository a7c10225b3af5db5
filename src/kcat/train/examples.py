"""Labelled stretches of an archive: what every kind of model is trained on."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcat.core import limits, progress
from kcat.core.arrays import Floats, Ints, runs
from kcat.core.corpus import OTHERS, Corpus, Recording, Span, merge_overlaps
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.features import catalogue
from kcat.features.transform import Transform
from kcat.io.archive import Archive
from kcat.io.source import read_source
from kcat.recognize.feed import Feed
from kcat.segment.activity import active_parts

log = logging.getLogger(__name__)

_PIECE = 12_000
"""Frames that are read at once. A longer stretch is trained on as several."""
_FEW, _PASSAGE = 5, 3_000
"""Of fewer recordings than this, passages of so many frames are held out in place of whole ones."""
_THROUGHOUT = 0.0, float(limits.SECONDS)
_JOINT = 2
"""Frames that part two events of one kind."""


class Stretch(NamedTuple):
    """Frames of one recording in the archive."""

    recording: int
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start

    def pieces(self, most: int = _PIECE) -> Iterator["Stretch"]:
        for start in range(self.start, self.stop, most):
            yield Stretch(self.recording, start, min(start + most, self.stop))


class Example(NamedTuple):
    whole: Stretch
    variant: str
    group: str
    timed: bool
    """Its borders were labelled, so what lies around it in the recording is known too."""
    parts: tuple[Stretch, ...]
    """Where it sounds, alone: not a clip's silence, nor where another class overlaps."""
    pauses: tuple[Stretch, ...] = ()
    """A clip's silence, or the end of an event that the next of its kind follows at once."""
    span: Span | None = None
    """The row that labels it. Unlabelled time has none."""


@dataclass(frozen=True, eq=False)
class Examples:
    archive: Archive
    items: tuple[Example, ...]
    dictionary: Dictionary
    """Of exactly the variants that have examples."""
    scenes: bool
    """The classes are places, which last from one end of a clip to the other."""
    transform: Transform | None = None
    """What `read` applies."""

    @classmethod
    def load(
        cls,
        feats: Path,
        labels: Path | None,
        dictionary: Dictionary | None,
        *,
        scenes: bool,
        unlabelled: bool = False,
    ) -> "Examples":
        """The examples that `labels` names in an archive, or else the archive's own.

        With `unlabelled`, a source that has no labels is taken for one class.
        """
        archive = Archive(feats)
        corpus = read_source(labels) if labels else archive.corpus
        if unlabelled and not corpus.labels:
            corpus = corpus.with_spans(replace(span, label="sound") for span in corpus.spans)
        return cls.gather(Feed.of_archive(archive, corpus), dictionary, scenes=scenes)

    @classmethod
    def gather(cls, feed: Feed, dictionary: Dictionary | None, *, scenes: bool) -> "Examples":
        """The examples of an archived feed. Time that no timed label covers is `others`."""
        archive, corpus = feed.archive, merge_overlaps(feed.corpus)
        assert archive is not None
        dictionary = dictionary or Dictionary.identity(feed.listed)
        require_examples(corpus, dictionary)
        scenes = scenes or catalogue.for_scenes(archive.front_end)
        meter = None if scenes else catalogue.level_meter(archive.front_end)
        items: list[Example] = []
        with progress.task("Finding examples", len(corpus.recordings)) as advance:
            for recording in corpus.recordings:
                if any(span.times for span in recording.spans) or not recording.spans[0].label:
                    items += _timed(archive, recording)
                else:
                    items += _clips(archive, recording, meter, dictionary)
                advance(1)
        if len(corpus.recordings) < _FEW and not any(span.group for span in corpus.spans):
            items = [
                i._replace(group=f"{i.group} {n}") if (n := i.whole.start // _PASSAGE) else i
                for i in items
            ]
        found = dictionary.only(item.variant for item in items)
        if unused := sorted(set(dictionary.variants) - set(found.variants) - {OTHERS}):
            log.warning("%s: no example of the variants %s", corpus.origin, some(unused))
        return cls(archive, tuple(items), found, scenes)

    def through(self, transform: Transform | None) -> "Examples":
        if transform:
            transform.front_end.require(self.archive.front_end, str(self.archive.path))
        return replace(self, transform=transform)

    def only(self, items: Iterable[Example]) -> "Examples":
        kept = tuple(items)
        return replace(self, items=kept, dictionary=self.dictionary.only(i.variant for i in kept))

    @cached_property
    def by_variant(self) -> dict[str, tuple[Example, ...]]:
        """In the dictionary's order."""
        grouped: dict[str, list[Example]] = {name: [] for name in self.dictionary.variants}
        for item in self.items:
            grouped[item.variant].append(item)
        return {name: tuple(items) for name, items in grouped.items()}

    def steady(self, seconds: float) -> float:
        """The frames that a change of scene must outweigh: fewer, where the examples are short."""
        typical = float(np.median([item.whole.length for item in self.items]))
        return min(seconds / self.archive.front_end.period, typical / 3)

    def require_solo(self) -> None:
        """For models that hear one class at a time: say what overlap costs them."""
        solo = {item.variant for item in self.items if item.parts}
        if hidden := [name for name in self.dictionary.variants if name not in solo]:
            raise KcatError(f"no usable example of {some(hidden)}: another class always overlaps")
        timed = [item for item in self.items if item.timed and item.variant != OTHERS]
        labelled = sum(item.whole.length for item in timed)
        if lost := labelled - sum(s.length for s in parts_of(timed) + pauses_of(timed)):
            log.info(
                "Classes overlap in %.1f s of the labelled time (%.1f%%), which is left out",
                lost * self.archive.front_end.period,
                100 * lost / labelled,
            )

    def read(self, stretch: Stretch) -> Floats:
        """Stacked frames reach beyond the stretch, but never beyond its recording."""
        if self.transform is None:
            return self.archive.read(*stretch)
        return self.around(stretch, self.transform.apply, self.transform.context // 2)

    def around(self, stretch: Stretch, function: Callable[[Floats], Floats], reach: int) -> Floats:
        """The stretch's rows of a function that looks `reach` frames either way."""
        start = max(0, stretch.start - reach)
        rows = function(self.archive.read(stretch.recording, start, stretch.stop + reach))
        return rows[stretch.start - start : stretch.stop - start]

    def sample(self, stretches: Sequence[Stretch], most: int) -> Floats:
        """Up to about `most` frames, spread evenly."""
        return np.concatenate([self.read(s)[own].copy() for s, own in spread(stretches, most)])


def require_examples(corpus: Corpus, dictionary: Dictionary) -> None:
    """Refuse labels that cannot train this dictionary's classes. No audio is needed to tell."""
    corpus.require_labels()
    dictionary.check(corpus)
    found = set(map(dictionary.label_of, corpus.labels)) - {OTHERS}
    if missing := sorted(set(dictionary.classes) - found - {OTHERS}):
        raise KcatError(f"{corpus.origin}: no usable example of {some(missing)}")
    if not found:
        raise KcatError(f"{corpus.origin}: it has no example of any class but '{OTHERS}'")


def spread(stretches: Sequence[Stretch], most: int) -> Iterator[tuple[Stretch, slice]]:
    """Every nth frame of the stretches, about `most` in all, as a slice of each that has any."""
    step, position = -(-sum(stretch.length for stretch in stretches) // most), 0
    for stretch in stretches:
        if (first := -position % step) < stretch.length:
            yield stretch, slice(first, None, step)
        position += stretch.length


def parts_of(items: Iterable[Example]) -> list[Stretch]:
    return [piece for item in items for part in item.parts for piece in part.pieces()]


def pauses_of(items: Iterable[Example]) -> list[Stretch]:
    return [piece for item in items for pause in item.pauses for piece in pause.pieces()]


def seeded(seed: int, name: str) -> np.random.Generator:
    """Random numbers for one part of a model, which the other parts do not disturb."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _clips(
    archive: Archive,
    recording: Recording,
    meter: Callable[[Floats], Floats] | None,
    dictionary: Dictionary,
) -> Iterator[Example]:
    index = archive.find(recording)
    whole = Stretch(index, 0, int(archive.lengths[index]))
    for label, span in {span.label: span for span in recording.spans if span.label}.items():
        active = np.array([[0, whole.stop]])
        if meter and dictionary.label_of(label) != OTHERS:
            level = np.concatenate([meter(block) for block in archive.blocks(index)])
            active = active_parts(level, archive.front_end.period)
        quiet = np.r_[0, active.ravel(), whole.stop].reshape(-1, 2)
        parts, pauses = _stretches(index, active), _stretches(index, quiet)
        yield Example(whole, label, recording.group, False, parts, pauses, span)


def _timed(archive: Archive, recording: Recording) -> Iterator[Example]:
    index = archive.find(recording)
    length = int(archive.lengths[index])
    events = [
        (span, span.label, *archive.front_end.frames(*(span.times or _THROUGHOUT), length))
        for span in recording.spans
        if span.label and span.label != OTHERS
    ]
    depth = np.zeros(length, np.int16)
    for *_, start, stop in events:
        depth[start:stop] += 1
    starts = {(label, start) for _, label, start, _ in events}
    for span, label, start, stop in events:
        # Unless the joint between repeats is learned as a pause, they are heard as one event.
        repeated = any((label, stop + gap) in starts for gap in range(_JOINT))
        end = max(start + 1, stop - _JOINT) if repeated else stop
        parts = _stretches(index, runs(depth[start:end] == 1) + start)
        pauses = _stretches(index, np.array([[end, stop]]))
        yield Example(
            Stretch(index, start, stop), label, recording.group, True, parts, pauses, span
        )
    for gap in _stretches(index, runs(depth == 0)):
        yield Example(gap, OTHERS, recording.group, True, (gap,))


def _stretches(recording: int, borders: Ints) -> tuple[Stretch, ...]:
    return tuple(
        Stretch(recording, start, stop) for start, stop in borders.tolist() if stop > start
    )
