"""From the files of a reference and some hypotheses to each system's result."""

import logging
import math
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kcat.core import progress
from kcat.core.errors import BadAudio, KcatError
from kcat.io.audio import probe
from kcat.metrics.events import COLLAR
from kcat.report.reading import read_alike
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
    truth, read = read_alike(reference, hypotheses, dictionary, events=mode == "events")
    duration = cache(_duration)
    results: list[Result] = []
    with progress.task("Scoring", len(hypotheses)) as advance:
        for system, path, found in zip(system_names(hypotheses), hypotheses, read, strict=True):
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


def _duration(path: Path) -> float | None:
    if not path.is_file():
        return None
    try:
        return probe(path).duration
    except BadAudio as error:
        log.warning("%s", error)
        return None
