"""From the files of a reference and some hypotheses to each system's result."""

import logging
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from kcat.core import progress
from kcat.core.corpus import Corpus, Recording
from kcat.core.errors import BadAudio, KcatError
from kcat.io.audio import probe
from kcat.io.tables import read_dictionary
from kcat.metrics.events import COLLAR
from kcat.metrics.pairing import as_tags, has_tags
from kcat.report.reading import read_alike
from kcat.report.results import Result, score_clips, score_events, score_tags

log = logging.getLogger(__name__)


def evaluate(
    reference: Path,
    hypotheses: Sequence[Path],
    *,
    dictionary: Path | None = None,
    mode: str | None = None,
    **scoring: Any,
) -> list[Result]:
    """Read the files, and give the `results_of` them."""
    truth, read = read_alike(reference, hypotheses, dictionary, events=mode == "events")
    return results_of(truth, read, hypotheses, dictionary=dictionary, mode=mode, **scoring)


def results_of(
    truth: Corpus,
    read: Sequence[Corpus],
    hypotheses: Sequence[Path],
    *,
    dictionary: Path | None = None,
    mode: str | None = None,
    collar: float = COLLAR,
    onset_only: bool = False,
    seed: int = 0,
    scores: Path | None = None,
) -> list[Result]:
    """Results of one kind: `mode` is `clips`, `tags` or `events`, or else as the headers say.

    Clips are scored as tags if any has several labels. `scores` goes with a single hypothesis.
    """
    if not 0 <= collar < math.inf:
        raise KcatError(f"the collar is {collar}; it must be a number of seconds, from 0")
    if mode != "events" and truth.events and not any(found.timed for found in read):
        log.info("%s has times, so each recording's classes are its tags", truth.origin)
        truth, mode = as_tags(truth), "tags"
    mode = _mode(mode, truth, dict(zip(hypotheses, read, strict=True)))
    saved = None
    if scores:
        from kcat.report.saved_scores import SavedScores  # it loads h5py

        [found] = read
        saved = SavedScores(
            scores, truth, found, read_dictionary(dictionary) if dictionary else None
        )
    audio_duration = cache(_duration)

    def duration(recording: Recording) -> float | None:
        return audio_duration(recording.path) or (saved.duration(recording) if saved else None)

    def score(system: str, found: Corpus) -> Result:
        if mode == "events":
            return score_events(
                system, truth, found, duration, collar=collar, onset_only=onset_only, seed=seed
            )
        return (score_tags if mode == "tags" else score_clips)(system, truth, found, seed=seed)

    results: list[Result] = []
    with progress.task("Scoring", len(hypotheses)) as advance:
        for result in map(score, system_names(hypotheses), read):
            results.append(
                replace(result, threshold_free=saved.measures(result)) if saved else result
            )
            advance(1)
    return results


def _mode(asked: str | None, truth: Corpus, hypotheses: dict[Path, Corpus]) -> str:
    if asked is None:
        kinds = {found.events: path for path, found in reversed(hypotheses.items())}
        if len(kinds) > 1:
            raise KcatError(
                f"{kinds[True]} lists events and {kinds[False]} labels clips; choose with --mode"
            )
        asked = "events" if True in kinds else "clips"
    if asked == "clips" and (tagged := next(filter(has_tags, (truth, *hypotheses.values())), None)):
        log.info("%s gives a clip several labels, so clips are scored as tags", tagged.origin)
        return "tags"
    return asked


def system_names(paths: Sequence[Path]) -> list[str]:
    """The files' stems, or else the fewest parts of their paths that tell them apart."""
    files = [Path(os.path.normpath(path.absolute())) for path in paths]
    parts = {file: (file.stem, *reversed(file.parent.parts)) for file in files}
    depth = max(map(len, parts.values()))
    choices = (
        {file: "/".join(reversed(names[start : start + width])) for file, names in parts.items()}
        for width in range(1, depth + 1)
        for start in range(depth - width + 1)
    )
    distinct = (names for names in choices if len(set(names.values()) - {""}) == len(parts))
    names = next(distinct, dict(zip(files, map(str, paths), strict=True)))
    seen, numbered = Counter[Path](), []
    for file in files:
        seen[file] += 1
        numbered.append(names[file] + (f" ({seen[file]})" if seen[file] > 1 else ""))
    return numbered


def _duration(path: Path) -> float | None:
    if not path.is_file():
        return None
    try:
        return probe(path).duration
    except BadAudio as error:
        log.warning("%s", error)
        return None
