"""Labelled frames in an archive: what every kind of model is trained on."""

import logging
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kcat.core import progress
from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, OVERHANG, UNSURE, Corpus, Recording, merge_overlaps
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.core.options import option
from kcat.core.stream import Chain, whole
from kcat.data.example import Example, FrameRange, parts_of, pauses_of, spread
from kcat.data.labelled import examples_in
from kcat.data.source import FeatureSource
from kcat.features import catalogue
from kcat.features.transform import Transform
from kcat.io.archive import Archive
from kcat.io.source import read_source

log = logging.getLogger(__name__)

_FEW_RECORDINGS = 5
"""With fewer recordings than this and no groups, passages are held out instead of recordings."""
_PASSAGE = 3_000
"""Frames in such a passage."""
_USUAL = 0.2
"""A sample rate is usual if it has this share of the examples that the commonest has."""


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
        scenes: bool | None,
        unlabelled: bool = False,
    ) -> "Examples":
        """The examples that `labels` names in an archive, or else the archive's own.

        With `unlabelled`, a source that has no labels is taken for one class.
        """
        source = FeatureSource.of_archive(Archive(feats), read_source(labels) if labels else None)
        if unlabelled and not source.listed:
            spans = (replace(span, label="sound") for span in source.corpus.spans)
            source = replace(source, corpus=source.corpus.with_spans(spans), listed=("sound",))
        return cls.gather(source.with_copies_grouped(), dictionary, scenes=scenes)

    @classmethod
    def gather(
        cls, source: FeatureSource, dictionary: Dictionary | None, *, scenes: bool | None
    ) -> "Examples":
        """The examples of an archived source. Time that no timed label covers is `others`.

        With `scenes` None, the features and the labels decide whether the classes are scenes.
        """
        archive, corpus = source.archive, merge_overlaps(source.corpus)
        assert archive is not None
        dictionary = dictionary or Dictionary.identity(source.listed)
        require_examples(corpus, dictionary)
        _warn_of_short_examples(source)
        scenes = _taken_for_scenes(source) if scenes is None else scenes
        groups = {recording.name: recording.group for recording in source.corpus.recordings}
        meter = None if scenes else catalogue.level_meter(archive.front_end)
        items: list[Example] = []
        with progress.task("Finding examples", len(corpus.recordings)) as advance:
            for recording in corpus.recordings:
                recording = replace(recording, group=groups[recording.name])  # as before the merge
                items += examples_in(archive, recording, meter, dictionary)
                advance(1)
        if len(corpus.recordings) < _FEW_RECORDINGS and not any(
            span.group for span in corpus.spans
        ):
            items = [
                i._replace(group=f"{i.group} {n}") if (n := i.whole.start // _PASSAGE) else i
                for i in items
            ]
        found = dictionary.only(item.variant for item in items)
        if unused := dictionary.unused(found.variants):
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

    @cached_property
    def tagging(self) -> bool:
        """Whether some clip has several classes, so that a model should name all that it hears."""
        return not self.scenes and any(item.tagged for item in self.items)

    def steady(self, seconds: float) -> float:
        """`seconds` in frames, but no more than a third of the median example.

        It is how long a new scene must last to be believed, which short examples could not.
        """
        typical = float(np.median([item.whole.length for item in self.items]))
        return min(seconds / self.archive.front_end.period, typical / 3)

    @property
    def audio_rates(self) -> tuple[int, ...]:
        """The usual sample rates of the examples. One above the front end's counts as that."""
        rates, most = self.archive.rates, self.archive.front_end.rate
        counts = Counter(min(rates[item.whole.recording], most) for item in self.items if rates)
        return tuple(sorted(r for r, n in counts.items() if n >= _USUAL * max(counts.values())))

    @property
    def by_passage(self) -> bool:
        """Whether some recording's examples are in several groups, for want of recordings."""
        pairs = {(item.whole.recording, item.group) for item in self.items if item.span}
        return len(pairs) > len({recording for recording, _ in pairs})

    def require_solo(self) -> None:
        """For systems that learn only where one class sounds alone.

        Refuses a variant that never does, and says how much labelled time is left out.
        """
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

    def read(self, frames: FrameRange) -> Floats:
        """Stacked frames reach beyond the range, but never beyond its recording."""
        if self.transform is None:
            return self.archive.read(*frames)
        return self.around(frames, self.transform.apply, self.transform.context // 2)

    def around(
        self, frames: FrameRange, function: Callable[[Floats], Floats], reach: int
    ) -> Floats:
        """A range's rows of a function that looks `reach` frames either way."""
        start = max(0, frames.start - reach)
        rows = function(self.archive.read(frames.recording, start, frames.stop + reach))
        return rows[frames.start - start : frames.stop - start]

    def digital_silence(self) -> Floats:
        """The one frame that `read` would give for samples that are all zero."""
        streams = [self.transform.stream()] if self.transform else []
        frames = Chain(catalogue.stream(self.archive.front_end), *streams)
        return whole(frames, np.zeros(1, np.float32))

    def sample(self, ranges: Sequence[FrameRange], most: int) -> Floats:
        """Up to about `most` frames, spread evenly."""
        return np.concatenate([self.read(s)[picked].copy() for s, picked in spread(ranges, most)])


def require_examples(corpus: Corpus, dictionary: Dictionary) -> None:
    """Refuse labels that cannot train this dictionary's classes. No audio is needed to tell."""
    corpus.require_labels()
    dictionary.check(corpus)
    found = set(map(dictionary.label_of, corpus.labels)) - {OTHERS}
    if missing := sorted(set(dictionary.classes) - found - {OTHERS}):
        raise KcatError(f"{corpus.origin}: no usable example of {some(missing)}")
    if not found:
        raise KcatError(
            f"{corpus.origin}: it has no example of any class but '{OTHERS}' or '{UNSURE}'"
        )


def _warn_of_short_examples(source: FeatureSource) -> None:
    frame, short = source.front_end.frame, []
    for span in source.corpus.spans:
        onset, offset = span.times or (0.0, source.durations[span.name])
        if span.label not in (None, UNSURE) and round(offset - onset, 6) < frame:
            file = f", {span.name}" if span.origin and span.path.is_file() else ""
            short.append(f"{span.where}{file} ({1000 * (offset - onset):.3g} ms)")
    if short:
        log.warning(
            "these examples are shorter than one frame of %.3g ms, and may mislead: %s",
            *(1000 * frame, some(short)),
        )


def _taken_for_scenes(source: FeatureSource) -> bool:
    """The scene paper's features make a scene model, unless the labels are events with gaps."""
    if not catalogue.of_scene_paper(source.front_end) or any(
        _has_gaps(recording, source.durations[recording.name])
        for recording in source.corpus.recordings
    ):
        return False
    log.info(
        "These features make a scene model, which names a class at all times. For sounds that "
        "come and go, give %s and examples of '%s'",
        *(option("scenes", False), OTHERS),
    )
    return True


def _has_gaps(recording: Recording, duration: float) -> bool:
    """Whether a recording has timed labels, and time that none of them covers."""
    covered = 0.0
    for onset, offset in (span.times for span in recording.spans if span.times):
        if onset > covered + OVERHANG:
            return True
        covered = max(covered, offset)
    return 0 < covered < duration - OVERHANG


def seeded(seed: int, name: str) -> np.random.Generator:
    """Random numbers for one part of a model, which the other parts do not disturb."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])
