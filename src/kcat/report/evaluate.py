"""From the files of a reference and some hypotheses to each system's result."""

import logging
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from kcat.core import progress
from kcat.core.corpus import Corpus
from kcat.core.dictionary import Dictionary
from kcat.core.errors import BadAudio, KcatError
from kcat.io.audio import probe
from kcat.io.labels import read_listing
from kcat.io.labels.beside import stem_of
from kcat.io.source import read_source
from kcat.io.tables import read_dictionary
from kcat.metrics.events import COLLAR
from kcat.report.results import Result, score_clips, score_events

log = logging.getLogger(__name__)


def evaluate(
    reference: Path,
    hypotheses: Sequence[Path],
    *,
    dictionary: Path | None = None,
    mode: str | None = None,
    collar: float = COLLAR,
    onset_only: bool = False,
    seed: int = 0,
) -> list[Result]:
    """Results of one kind: `mode` is `clips` or `events`, or else as the headers say."""
    if not 0 <= collar < math.inf:
        raise KcatError(f"the collar is {collar}; it must be a number of seconds, from 0")
    merging = read_dictionary(dictionary) if dictionary else None
    truth = _read(reference, merging)
    duration = cache(_duration)
    results: list[Result] = []
    with progress.task("Scoring", len(hypotheses)) as advance:
        for system, path in zip(system_names(hypotheses), hypotheses, strict=True):
            if mode == "events" and path.is_file() and not path.stat().st_size:
                found = Corpus((), str(path), timed=True)  # a list with no header, of no event
            else:
                found = _named_as(truth, _read(path, merging), path)
            _warn_of_case(truth, found)
            if mode == "events" or (mode is None and found.events):
                results.append(
                    score_events(
                        system,
                        truth,
                        found,
                        lambda recording: duration(recording.path),
                        collar=collar,
                        onset_only=onset_only,
                    )
                )
            else:
                results.append(score_clips(system, truth, found, seed=seed))
            if type(results[-1]) is not type(results[0]):
                raise KcatError(
                    f"of {hypotheses[0]} and {path}, one lists events and one labels clips; "
                    "choose with --mode"
                )
            advance(1)
    return results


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


def _read(path: Path, dictionary: Dictionary | None) -> Corpus:
    corpus = read_source(path)
    return dictionary.merge(corpus) if dictionary else corpus


def _named_as(truth: Corpus, found: Corpus, path: Path) -> Corpus:
    """A label file that names no recording, and has none beside it, is of the reference's one."""
    if len(truth.recordings) != 1 or len(found.recordings) != 1 or found.spans[0].path.exists():
        return found
    if not (path.is_file() and stem_of(path.name) and read_listing(path).names is None):
        return found
    return found.with_spans(replace(span, name=truth.spans[0].name) for span in found.spans)


def _warn_of_case(truth: Corpus, found: Corpus) -> None:
    spelled = {label.casefold(): label for label in truth.labels}
    for label in found.labels:
        if label not in truth.labels and (twin := spelled.get(label.casefold())):
            log.warning(
                "%s: '%s' does not count as the reference's '%s'", found.origin, label, twin
            )


def _duration(path: Path) -> float | None:
    if not path.is_file():
        return None
    try:
        return probe(path).duration
    except BadAudio as error:
        log.warning("%s", error)
        return None
