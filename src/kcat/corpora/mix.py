"""Labelled mixtures: choosing their material from a source, and writing them as a corpus."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, UNSURE, Corpus, Event, Recording, Span
from kcat.core.coverage import is_unjudged_rest
from kcat.core.errors import KcatError, some
from kcat.core.names import SIMULATED_NOTE
from kcat.corpora.folder import require_replaceable, rewriting
from kcat.corpora.labelled import checked, read_labelled, seconds_of, times_of, unlabelled
from kcat.corpora.mixer import Mixer, Mixing
from kcat.corpora.spool import Spool
from kcat.io.atomic import write_text
from kcat.io.audio import probe, read_audio, write_audio
from kcat.io.files import version_of
from kcat.io.source import read_source
from kcat.io.tables import write_labels

log = logging.getLogger(__name__)

_TABLE = "events.tsv"
_NOTE_TEXT = "Made by `kcat mix`: clips scattered over a background, not real scenes.\n"
_PEAK = 0.98
_LOWEST_RATE = 8_000
_SHORTEST_BACKGROUND = 0.2  # seconds
_LONGEST_ROOM = 10  # seconds
_LONGEST_WAV = 2**31 - 100  # samples


def make_mixtures(
    source: Path,
    folder: Path,
    mixing: Mixing,
    *,
    lower_rate: bool = False,
    count: int = 4,
    background: Path | None = None,
    rooms: Path | None = None,
    skip_bad: bool = False,
    seed: int = 0,
) -> None:
    """Write `count` recordings and their `events.tsv`.

    With `lower_rate` they get no higher rate than the clips have, so a model of those takes them.
    """
    if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
        raise KcatError(f"{folder}: this is inside the source; give the mixtures their own folder")
    suffix = "wav" if mixing.length < _LONGEST_WAV else "flac"
    names = [f"mix{n + 1:0{len(str(count))}}.{suffix}" for n in range(count)]
    require_replaceable(folder, "mixtures", [_TABLE, *names, SIMULATED_NOTE])
    corpus, durations, _ = read_labelled(source, skip_bad=skip_bad)
    clips = _clips(corpus, durations)
    if lower_rate:
        highest = max(probe(recording.path).rate for recording in corpus.recordings)
        mixing = replace(mixing, rate=max(min(mixing.rate, highest), _LOWEST_RATE))
    backgrounds = _backgrounds(background, skip_bad) if background else _others(corpus, durations)
    versions = {span.path: version_of(span.path) for span in (*corpus.spans, *backgrounds)}
    responses = [_room(r.path, mixing.rate) for r in read_source(rooms).recordings] if rooms else []

    # The spool is not in the system's temporary folder, as that is often memory.
    with rewriting(folder, "mixtures") as staging, TemporaryDirectory(dir=staging) as spool:
        spooled = Spool(Path(spool), mixing.rate, versions)
        mixer = Mixer(mixing, spooled, clips, backgrounds, responses)
        made = jobs.run(
            lambda n: _write(mixer, staging / names[n], [seed, n]), range(count), "Mixing"
        )
        spans = tuple(span for events in made for span in events)
        mixed = Corpus(spans, timed=True, events=True)
        write_labels(staging / _TABLE, mixed)
        write_text(staging / SIMULATED_NOTE, _NOTE_TEXT)
    events = sum(span.label is not None for span in spans)
    log.info("%s: %d events in %d simulated recordings", folder, events, count)
    if absent := sorted(set(clips) - set(mixed.labels)):
        log.warning("no event of %s: silent clips, or too little time", some(absent))


def _write(mixer: Mixer, path: Path, seed: list[int]) -> list[Span]:
    """Mixes twice: the first time finds the peak, with no need to hold the recording."""
    events: list[Event] = []
    peak = max(float(np.abs(block).max()) for block in mixer.blocks(seed, events))
    gain = _PEAK / max(peak, _PEAK)
    write_audio(path, (block * gain for block in mixer.blocks(seed, [])), mixer.mixing.rate)
    if gain < 1:
        decibels = -20 * np.log10(gain)
        log.info("%s: turned down by %.1f dB, so that it does not clip", path.name, decibels)
    spans = [Span(path.name, path.resolve(), e.label, e.onset, e.offset) for e in events]
    return spans or [Span(path.name, path.resolve())]


def _clips(corpus: Corpus, durations: Mapping[str, float]) -> dict[str, list[Span]]:
    clips: dict[str, list[Span]] = {}
    for recording in corpus.recordings:
        for span in _alone(recording, durations):
            if span.label and span.label not in (OTHERS, UNSURE):
                clips.setdefault(span.label, []).append(span)
    if not clips:
        raise KcatError(f"{corpus.origin}: it has no sound to mix that is heard alone")
    if lost := sorted(set(corpus.labels) - {*clips, OTHERS}):
        log.warning("never heard alone, so left out: %s", some(lost))
    return dict(sorted(clips.items()))


def _alone(recording: Recording, durations: Mapping[str, float]) -> Iterator[Span]:
    """The spans that no event overlaps: any other would bring a sound with no label along."""
    spans = [span for span in recording.spans if span.label and not is_unjudged_rest(span)]
    onsets, offsets = np.reshape([times_of(span, durations) for span in spans], (-1, 2)).T
    is_event = np.array([span.label != OTHERS for span in spans], bool)
    begun = np.searchsorted(onsets[is_event], offsets)
    ended = np.searchsorted(np.sort(offsets[is_event]), onsets, side="right")
    return (
        span for span, rivals in zip(spans, begun - ended - is_event, strict=True) if not rivals
    )


def _others(corpus: Corpus, durations: Mapping[str, float]) -> list[Span]:
    labelled = [s for r in corpus.recordings for s in _alone(r, durations) if s.label == OTHERS]
    spans = [*labelled, *unlabelled(corpus, durations)]
    return [span for span in spans if seconds_of(span, durations) >= _SHORTEST_BACKGROUND]


def _backgrounds(path: Path, skip_bad: bool) -> list[Span]:
    corpus, durations, _ = checked(read_source(path), skip_bad=skip_bad)
    judged = (span for span in corpus.spans if span.label != UNSURE)
    spans = [span for span in judged if seconds_of(span, durations) >= _SHORTEST_BACKGROUND]
    if not spans:
        raise KcatError(f"{path}: a background must last {_SHORTEST_BACKGROUND} s or more")
    return spans


def _room(path: Path, rate: int) -> Floats:
    """The response from its direct sound on, so that the room does not delay an event."""
    response = read_audio(path, rate=rate)
    size = np.abs(response)
    if not size.any() or len(response) > _LONGEST_ROOM * rate:
        raise KcatError(f"{path}: no room response: it is silent, or over {_LONGEST_ROOM} s long")
    return response[np.argmax(size >= size.max() / 4) :]
