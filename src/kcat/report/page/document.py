"""Putting the page together, within its size."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from kcat.core.errors import KcatError
from kcat.report.artificial import audio_of, cautions
from kcat.report.page.bundle import bundle
from kcat.report.page.clips import confusions
from kcat.report.page.experiment import Experiment
from kcat.report.page.recordings import timelines
from kcat.report.page.sounds import Playlist
from kcat.report.page.suspects import Suspect, doubts
from kcat.report.page.tables import tables
from kcat.report.results import ClipResult, EventResult
from kcat.report.table import visible

log = logging.getLogger(__name__)

LARGEST = 25_000_000
"""Bytes."""
_NOTES = 10_000
"""Bytes kept back for saying which sounds were left out."""
_SCRIPTS = "tables", "clips", "confusions", "lanes", "timeline", "main"


def page(
    title: str, note: str, experiments: Sequence[Experiment], suspects: Sequence[Suspect] | None
) -> str:
    """Figures and pictures come first, and sound fills the room that they leave."""
    note = "\n".join([*note.splitlines(), *_cautions(experiments)])
    playlist = Playlist()
    doubted = None if suspects is None else doubts(suspects, playlist)  # first in line for sound
    sections = [_section(experiment, playlist) for experiment in experiments]
    left_out = [sentence for _, sentences in sections for sentence in sentences]
    content = {
        "experiments": [section for section, _ in sections],
        "suspects": doubted,
        "leftOut": left_out,
    }
    room = LARGEST - _NOTES - len(_html(title, note, content).encode())
    if room < 0:
        raise KcatError(f"the figures alone exceed {LARGEST / 1e6:g} MB; report on fewer systems")
    sounds, unheard = playlist.embed(room)
    left_out += unheard
    for sentence in left_out:
        log.info("Left out of the page: %s", sentence)
    return _html(title, note, content | sounds)


def _cautions(experiments: Sequence[Experiment]) -> Iterator[str]:
    for experiment in experiments:
        kind = "clips" if isinstance(experiment.results[0], ClipResult) else "recordings"
        subject = f"the {kind}' audio" if experiments[1:] else "the audio"
        yield from cautions(audio_of(experiment.results[0]), subject)


def _section(experiment: Experiment, playlist: Playlist) -> tuple[dict[str, Any], list[str]]:
    if clips := [result for result in experiment.results if isinstance(result, ClipResult)]:
        details, left_out = confusions(clips, experiment.answers, playlist)
    else:
        events = [result for result in experiment.results if isinstance(result, EventResult)]
        details, left_out = timelines(events, experiment.answers, playlist)
    return tables(experiment) | details, left_out


def _html(title: str, note: str, content: dict[str, Any]) -> str:
    lines = "\n".join(map(visible, note.splitlines()))
    return bundle(__package__, _SCRIPTS).html(content, title=visible(title), note=lines)
