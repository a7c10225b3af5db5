"""The training clips whose labels a model that never heard them would not believe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kcat.core.corpus import UNSURE, Span
from kcat.core.errors import KcatError
from kcat.metrics.pairing import pair_recordings, rows_by_clip
from kcat.report.page.clips import answers_to, described
from kcat.report.page.sounds import Playlist
from kcat.report.reading import read_alike

_LISTED = 50


class Suspect(NamedTuple):
    clip: Span
    labels: list[str]
    guess: Span


def read_suspects(train: Path, held_out: Path, dictionary: Path | None) -> list[Suspect]:
    """The clips whose best answer is none of their labels, the most confident first.

    Clips that were not tested, or whose only label is `?`, are passed over.
    """
    truth, [found] = read_alike(train, [held_out], dictionary)
    if found.events:
        raise KcatError(f"{held_out}: it lists events, and --suspects needs labels of clips")
    labelled = [
        rows
        for recording in truth.recordings
        for rows in rows_by_clip(
            span for span in recording.spans if span.label not in (None, UNSURE)
        ).values()
    ]
    guesses = answers_to([rows[0] for rows in labelled], pair_recordings(truth, found))
    tested = [
        Suspect(rows[0], sorted({str(row.label) for row in rows}), guess)
        for rows, guess in zip(labelled, guesses, strict=True)
        if guess
    ]
    if not tested:
        raise KcatError(f"{held_out}: it answers for no labelled clip of {train}")
    wrong = [suspect for suspect in tested if suspect.guess.label not in suspect.labels]
    return sorted(wrong, key=lambda suspect: -(suspect.guess.confidence or 0))


def doubts(suspects: Sequence[Suspect], sounds: Playlist) -> dict[str, Any]:
    clips = [
        described(clip, sounds)
        | {"label": ", ".join(labels), "guess": guess.label, "confidence": guess.confidence}
        for clip, labels, guess in suspects[:_LISTED]
    ]
    return {"clips": clips, "total": len(suspects)}
