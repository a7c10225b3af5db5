"""Checking a corpus against the headers of its audio, before any long work starts."""

import logging
from dataclasses import replace

from kcat.core import progress
from kcat.core.corpus import LATE, OVERHANG, Corpus, Recording, Span
from kcat.core.errors import BadAudio, KcatError
from kcat.core.options import option
from kcat.io.audio import AudioInfo, probe

log = logging.getLogger(__name__)


def check_audio(
    corpus: Corpus, *, skip_bad: bool = False
) -> tuple[Corpus, dict[str, float], list[str]]:
    """Like `probe_audio`, with only the seconds of each recording."""
    good, found, faults = probe_audio(corpus, skip_bad=skip_bad)
    return good, {name: audio.duration for name, audio in found.items()}, faults


def probe_audio(
    corpus: Corpus, *, skip_bad: bool = False
) -> tuple[Corpus, dict[str, AudioInfo], list[str]]:
    """The corpus fitted to its audio, what each recording holds, and why any was left out.

    Most files are not decoded, so a fault inside one may still raise `BadAudio` later.
    """
    found: dict[str, AudioInfo] = {}
    faults: list[str] = []
    with progress.task("Checking audio", len(corpus.recordings)) as advance:
        for recording in corpus.recordings:
            try:
                found[recording.name] = probe(recording.path)
            except BadAudio as error:
                faults.append(str(error))
            advance(1)
    if faults and not (skip_bad and found):
        raise bad_files(faults, len(corpus.recordings))
    good = [(r, found[r.name].duration) for r in corpus.recordings if r.name in found]
    _warn_of_late([late for r, duration in good for late in _late(r, duration)])
    spans = (span for r, duration in good for span in _cut(r, duration).spans)
    return corpus.with_spans(spans), found, faults


def bad_files(faults: list[str], total: int) -> BadAudio:
    """One error that lists every bad file among `total`."""
    if total == 1:
        return BadAudio(faults[0])
    hint = f" ({option('skip_bad', True)} leaves them out)" if len(faults) < total else ""
    if len(faults) == total and all("no such file" in fault.lower() for fault in faults):
        return BadAudio(
            f"none of {total} audio files is there ({option('audio')} names their folder): "
            f"{faults[0]}"
        )
    heading = f"{len(faults)} of {total} audio files cannot be used{hint}:"
    return BadAudio("\n  ".join([heading, *faults]))


def fit_spans(recording: Recording, duration: float) -> Recording:
    """Cut off labels that end a little past `duration` seconds, and refuse those further out."""
    _warn_of_late(_late(recording, duration))
    return _cut(recording, duration)


def _late(recording: Recording, duration: float) -> list[tuple[Span, float]]:
    """The spans that end later than rounding explains, each with the seconds by which it does."""
    late = []
    for span in recording.spans:
        onset, offset = span.times or (0.0, 0.0)
        if offset > duration + OVERHANG or onset > duration:
            over = offset - duration
            if over > max(OVERHANG, min(LATE, duration / 2)):
                raise KcatError(
                    f"{span.where}: the span from {onset:.3f} to {offset:.3f} s runs "
                    f"past the end of {recording.name}, which is {duration:.3f} s long"
                )
            late.append((span, over))
    return late


def _warn_of_late(late: list[tuple[Span, float]]) -> None:
    if late:
        span, over = late[0]
        more = f" (and {len(late) - 1} more)" if len(late) > 1 else ""
        log.warning(
            "%s: the span ends %.3f s after %s does, and is cut off there%s",
            *(span.where, over, span.name, more),
        )


def _cut(recording: Recording, duration: float) -> Recording:
    if not recording.spans:
        return recording
    spans = tuple(
        replace(span, offset=duration) if span.times and span.times[1] > duration else span
        for span in recording.spans
        if not (span.times and span.times[0] >= duration and span.times[1] > duration)
    )
    blank = () if spans else (replace(recording.spans[0], label=None, onset=None, offset=None),)
    return replace(recording, spans=spans or blank)
