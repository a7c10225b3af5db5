"""The measures that need no threshold, from the file that `decode --scores` wrote."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, OVERHANG, Corpus, Recording
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.core.names import respellings
from kcat.core.options import option
from kcat.io.archive import SCORES, Archive
from kcat.metrics.pairing import Clip, Times, milliseconds, pair_clips
from kcat.metrics.psds import SCENARIOS, ScoredRecording, psd_rocs, psds
from kcat.metrics.tags import average_precision, indicators
from kcat.report.results import EventResult, Result, ThresholdFree

_ROUNDING = 0.001
"""How far a confidence in a table may be from the saved one."""

log = logging.getLogger(__name__)


class SavedScores:
    """A scores file in the terms of a reference, and of the hypothesis that was decoded with it."""

    def __init__(
        self, path: Path, reference: Corpus, hypothesis: Corpus, dictionary: Dictionary | None
    ) -> None:
        self._archive, self._path = Archive(path, SCORES), path
        self._reference, self._hypothesis = reference, hypothesis
        names = list(self._archive.classes)
        if dictionary:
            lacking = set(dictionary.lacks(names))
            names = [name if name in lacking else dictionary.label_of(name) for name in names]
        spelled = respellings(names, [*reference.labels, *hypothesis.labels])
        self._columns: dict[str, list[int]] = {}
        for column, name in enumerate(names):
            self._columns.setdefault(spelled.get(name, name), []).append(column)
        for corpus in reference, hypothesis:
            if absent := sorted(set(corpus.labels) - {OTHERS, *self._columns}):
                raise KcatError(
                    f"{path}: it has no scores for {some(absent)}, which {corpus.origin} names; "
                    f"its classes are {some(self._columns)}"
                    + ("" if dictionary else f". Is {option('dict')} missing?")
                )
        self._classes = [label for label in reference.labels if label != OTHERS]
        if not self._classes:
            raise KcatError(f"{reference.origin}: it names no class by which to judge {path}")

    def duration(self, recording: Recording) -> float | None:
        """Of one of the reference's recordings, unless the decoder left it out."""
        if self._archive.was_skipped(recording):
            return None
        return float(self._archive.durations[self._archive.find(recording)])

    def measures(self, result: Result) -> ThresholdFree:
        """PSDS for events, and mean average precision for clips."""
        return self._psds(result) if isinstance(result, EventResult) else self._map()

    def _psds(self, result: EventResult) -> ThresholdFree:
        skipped = [r.name for r in result.recordings if self._archive.was_skipped(r)]
        if skipped:
            log.warning("%s: PSDS leaves out what was not decoded: %s", self._path, some(skipped))
        indices = self._indices([r for r in result.recordings if not self._archive.was_skipped(r)])
        recordings = []
        for at, name in enumerate(recording.name for recording in result.recordings):
            if (index := indices.get(name)) is None:
                continue
            seconds = float(self._archive.durations[index])
            latest = max((event.offset for event in result.hypotheses[at]), default=0.0)
            for length, source in (
                (result.durations[at] if result.durations else seconds, "its audio is"),
                (max(latest, seconds), f"in {self._hypothesis.origin} it is at least"),
            ):
                if abs(length - seconds) > OVERHANG:
                    raise KcatError(
                        f"{self._path}: it has scores for {seconds:.3f} s of {name}, "
                        f"but {source} {length:.3f} s long"
                    )
            scores = self._merged(self._archive.read(index))
            borders = np.minimum(np.arange(len(scores) + 1) * self._archive.period, seconds)
            recordings.append(ScoredRecording(scores, borders, seconds, result.references[at]))
        rocs = psd_rocs(recordings, self._classes)
        if not all(rocs.values()):
            raise KcatError(f"{self._reference.origin}: PSDS needs an event of some length")
        overall, classes = {}, dict[str, dict[str, float]]()
        for name, curves in rocs.items():
            overall[name] = psds(list(curves.values()), SCENARIOS[name].instability_cost)
            for label, curve in curves.items():
                classes.setdefault(label, {})[name] = psds([curve])
        return ThresholdFree(overall, classes)

    def _map(self) -> ThresholdFree:
        clips = pair_clips(self._reference, self._hypothesis, tags=True)
        confidences = self._confidences(clips)
        present = indicators([clip.labels for clip in clips], self._classes)
        scores = self._merged(confidences)
        precisions = dict(
            zip(self._classes, map(average_precision, present.T, scores.T), strict=True)
        )
        by_class = {label: {"AP": value} for label, value in precisions.items()}
        return ThresholdFree({"MAP": fmean(precisions.values())}, by_class)

    def _confidences(self, clips: Sequence[Clip]) -> Floats:
        """The saved row of each clip."""
        if (saved := self._archive.clips) is None:
            raise KcatError(
                f"{self._path}: it has scores for steps but none for clips; "
                f"decode again with {option('scores')}, and without {option('continuous')}"
            )
        rows: dict[tuple[int, Times], int] = {}
        for row, (index, (onset, offset)) in enumerate(
            zip(saved.recordings.tolist(), saved.times.tolist(), strict=True)
        ):
            rows[index, None if math.isnan(onset) else milliseconds((onset, offset))] = row
        names = {clip.span.name for clip in clips}
        indices = self._indices([r for r in self._reference.recordings if r.name in names])
        picked = []
        for clip in clips:
            # The hypothesis has the times that were decoded, unless its format added some.
            index = indices[clip.span.name]
            keys = [(index, milliseconds(span.times)) for span in (clip.answers[0], clip.span)]
            if not (found := [rows[key] for key in keys if key in rows]):
                raise KcatError(f"{clip.span.where}: {self._path} has no scores for this clip")
            self._require_same_decoding(clip, saved.confidences[found[0]])
            picked.append(found[0])
        return saved.confidences[picked]

    def _require_same_decoding(self, clip: Clip, saved: Floats) -> None:
        stated = [s for s in clip.answers if s.confidence is not None and s.label != OTHERS]
        best = max(stated, key=lambda span: span.confidence or 0.0, default=None)
        if best and best.label in self._columns:
            confidence = saved[self._columns[best.label]].max()
            if abs(confidence - best.confidence) > _ROUNDING:
                raise KcatError(
                    f"{best.where}: '{best.label}' has the confidence {best.confidence:.3f} here "
                    f"and {confidence:.3f} in {self._path}, so they are not of one decoding"
                )

    def _indices(self, recordings: Sequence[Recording]) -> dict[str, int]:
        """Each recording's place in the file."""
        names: dict[int, str] = {}
        for recording in recordings:
            first = names.setdefault(self._archive.find(recording), recording.name)
            if first != recording.name:
                raise KcatError(
                    f"{self._path}: one recording in it could be '{first}' or '{recording.name}'"
                )
        return {name: index for index, name in names.items()}

    def _merged(self, scores: Floats) -> Floats:
        """A column for each class. One that the dictionary merges has the best of its parts."""
        if not np.isfinite(scores).all():
            raise KcatError(f"{self._path}: some of its scores are not finite")
        columns = [self._columns[label] for label in self._classes]
        starts = np.cumsum([0, *map(len, columns[:-1])])
        return np.maximum.reduceat(scores[:, np.concatenate(columns)], starts, axis=1)
