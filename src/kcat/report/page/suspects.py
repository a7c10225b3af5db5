"""The training clips whose labels a model that never heard them would not believe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.metrics.pairing import pair_recordings
from kcat.report.page.clips import answers_to, described
from kcat.report.page.sounds import Playlist
from kcat.report.reading import read_alike

_LISTED = 50


class Suspect(NamedTuple):
    clip: Span
    guess: Span


def read_suspects(train: Path, held_out: Path, dictionary: Path | None) -> list[Suspect]:
    """The mistakes on held-out clips, the most confident first. Untested clips are passed over."""
    truth, [found] = read_alike(train, [held_out], dictionary)
    if found.events:
        raise KcatError(f"{held_out}: it lists events, and --suspects needs labels of clips")
    clips = [span for span in truth.spans if span.label]
    guesses = answers_to(clips, pair_recordings(truth, found))
    tested = [Suspect(clip, guess) for clip, guess in zip(clips, guesses, strict=True) if guess]
    if not tested:
        raise KcatError(f"{held_out}: it answers for no labelled clip of {train}")
    wrong = [suspect for suspect in tested if suspect.guess.label != suspect.clip.label]
    return sorted(wrong, key=lambda suspect: -(suspect.guess.confidence or 0))


def doubts(suspects: Sequence[Suspect], sounds: Playlist) -> dict[str, Any]:
    clips = [
        described(clip, sounds)
        | {"label": clip.label, "guess": guess.label, "confidence": guess.confidence}
        for clip, guess in suspects[:_LISTED]
    ]
    return {"clips": clips, "total": len(suspects)}
