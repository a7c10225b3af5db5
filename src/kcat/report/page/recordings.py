"""The timelines: each recording's spectrogram, its events, and what each system heard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kcat.core import progress
from kcat.core.corpus import Recording
from kcat.core.errors import BadAudio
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
    shown: list[tuple[Recording, list[Recording | None]]] = []
    room = _EVENTS
    for recording in recordings:
        tracks = [recording, *(answers[result.system].get(recording.name) for result in results)]
        size = sum(len(track.spans) for track in tracks if track)
        if size <= room and len(shown) < _RECORDINGS:
            shown.append((recording, tracks))
            room -= size

    seconds = sum(sounds.duration(recording.path) or 0 for recording, _ in shown)
    density, content = min(_DENSEST, _COLUMNS / max(seconds, 1)), []
    with progress.task("Drawing spectrograms", len(shown)) as advance:
        for recording, tracks in shown:
            spans = [track.spans if track else () for track in tracks]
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
                }
            )
            advance(1)
    missing = len(recordings) - len(shown)
    note = f"The timelines of {missing:,} of {len(recordings):,} recordings, for lack of room."
    return {"recordings": content}, [note] if missing else []


def _picture(path: Path, density: float, sounds: Playlist) -> dict[str, Any] | None:
    if (duration := sounds.duration(path)) is None:
        return None
    try:
        return picture_of(spectrogram(path, 0, duration, min(int(density * duration) + 1, _WIDEST)))
    except BadAudio as error:
        sounds.reject(path, error)
        return None
