"""The timelines: each recording's spectrogram, its events, and what each system heard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kcat.core import progress
from kcat.core.corpus import UNSURE, Recording, Span
from kcat.core.errors import BadAudio
from kcat.metrics.sides import Mistake, mistakes_in
from kcat.report.page.picture import picture_of
from kcat.report.page.sounds import Playlist
from kcat.report.plots.lanes import marks_of
from kcat.report.plots.spectrogram import spectrogram
from kcat.report.results import EventResult

_RECORDINGS, _EVENTS, _COLUMNS = 1_000, 80_000, 120_000
"""The most that all the timelines hold: about 3 MB of events, and as much of spectrograms."""
_DENSEST, _WIDEST = 200, 30_000
"""Columns of one spectrogram: in a second, and in all."""


def timelines(
    results: Sequence[EventResult], answers: Mapping[str, Mapping[str, Recording]], sounds: Playlist
) -> tuple[dict[str, Any], list[str]]:
    """A recording's tracks are the reference and then each system, as lists of marks."""
    recordings = results[0].recordings
    shown: list[tuple[Recording, list[Sequence[Span]], list[list[Mistake]]]] = []
    room = _EVENTS
    for at, recording in enumerate(recordings):
        heard = (answers[result.system].get(recording.name) for result in results)
        spans = [recording.spans, *(_detections(answer) for answer in heard)]
        if sum(map(len, spans)) > room or len(shown) == _RECORDINGS:
            continue
        mistakes = [mistakes_in(r.references[at], r.hypotheses[at], r.collar) for r in results]
        if (size := sum(map(len, spans)) + sum(map(len, mistakes))) <= room:
            shown.append((recording, spans, mistakes))
            room -= size

    seconds = sum(sounds.duration(recording.path) or 0 for recording, *_ in shown)
    density, content = min(_DENSEST, _COLUMNS / max(seconds, 1)), []
    with progress.task("Drawing spectrograms", len(shown)) as advance:
        for recording, spans, mistakes in shown:
            last = max((span.offset or 0 for track in spans for span in track), default=0)
            duration = sounds.duration(recording.path) or last or 1.0
            picture = _picture(recording.path, density, sounds)
            content.append(
                {
                    "name": recording.name,
                    "duration": duration,
                    "picture": picture,
                    "sound": sounds.recording(recording.path),
                    "tracks": [marks_of(track, duration) for track in spans],
                    "mistakes": mistakes,
                }
            )
            advance(1)
    missing = len(recordings) - len(shown)
    note = f"The timelines of {missing:,} of {len(recordings):,} recordings, for lack of room."
    return {"recordings": content, "unjudged": UNSURE}, [note] if missing else []


def _detections(answer: Recording | None) -> Sequence[Span]:
    return [span for span in answer.spans if span.label != UNSURE] if answer else []


def _picture(path: Path, density: float, sounds: Playlist) -> dict[str, Any] | None:
    if (duration := sounds.duration(path)) is None:
        return None
    try:
        return picture_of(spectrogram(path, 0, duration, min(int(density * duration) + 1, _WIDEST)))
    except BadAudio as error:
        sounds.reject(path, error)
        return None
