"""Checking a corpus against the headers of its audio, before any long work starts."""

from dataclasses import replace

from kcat.core import progress
from kcat.core.corpus import OVERHANG, Corpus, Recording, Span
from kcat.core.errors import BadAudio, KcatError
from kcat.core.options import option
from kcat.io.audio import AudioInfo, probe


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
    good = (fit_spans(r, found[r.name].duration) for r in corpus.recordings if r.name in found)
    return corpus.with_spans(span for r in good for span in r.spans), found, faults


def bad_files(faults: list[str], total: int) -> BadAudio:
    """One error that lists every bad file among `total`."""
    if total == 1:
        return BadAudio(faults[0])
    hint = f" ({option('skip_bad', True)} leaves them out)" if len(faults) < total else ""
    heading = f"{len(faults)} of {total} audio files cannot be used{hint}:"
    return BadAudio("\n  ".join([heading, *faults]))


def fit_spans(recording: Recording, duration: float) -> Recording:
    """Clip labels that end just past `duration` seconds, and refuse those that lie further out."""

    def fit(span: Span) -> Span:
        if span.times is None or span.times[1] <= duration:
            return span
        onset, offset = span.times
        if onset > duration or offset > duration + OVERHANG:
            raise KcatError(
                f"{span.where}: the span from {onset:.3f} to {offset:.3f} s runs past the end "
                f"of {recording.name}, which is {duration:.3f} s long"
            )
        return replace(span, offset=duration)

    return replace(recording, spans=tuple(map(fit, recording.spans)))
