"""Saying so when results are on audio that kcat made up."""

from collections.abc import Iterable
from pathlib import Path

from kcat.core.names import SIMULATED_NOTE, SYNTHETIC_NOTE
from kcat.report.results import ClipResult, EventResult

_CAUTIONS = {
    SYNTHETIC_NOTE: "{} SYNTHETIC, made by kcat synth: scores on it say nothing about real sound.",
    SIMULATED_NOTE: "{} SIMULATED: kcat mix laid clips over a background.",
}


def audio_of(result: ClipResult | EventResult) -> list[Path]:
    if isinstance(result, ClipResult):
        return [span.path for span, _, _ in result.clips]
    return [recording.path for recording in result.recordings]


def cautions(audio: Iterable[Path], subject: str = "the audio") -> list[str]:
    """A sentence for each kind of made-up audio among these files."""
    folders = {path.parent for path in audio}
    # `synth` keeps its clips in `audio`, below its mark.
    homes = {folder.parent if folder.name == "audio" else folder for folder in folders}
    sentences = []
    for mark, caution in _CAUTIONS.items():
        marked = [(home / mark).is_file() for home in homes]
        if any(marked):
            start = subject if all(marked) else f"some of {subject}"
            sentences.append(caution.format(f"{start.capitalize()} is"))
    return sentences
