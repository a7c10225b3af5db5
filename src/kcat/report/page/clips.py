"""Each system's confusion matrix, with the clips behind every cell."""

from collections.abc import Mapping, Sequence
from typing import Any

from kcat.core.corpus import LATE, UNSURE, Recording, Span
from kcat.metrics.pairing import milliseconds, rows_by_clip
from kcat.report.page.sounds import Playlist
from kcat.report.results import ClipResult

_LISTED = 40_000
"""Clips that the cells of all systems may list."""


def confusions(
    results: Sequence[ClipResult], answers: Mapping[str, Mapping[str, Recording]], sounds: Playlist
) -> tuple[dict[str, Any], list[str]]:
    """A cell is its row, column, count and clips; each of those, a number and a confidence."""
    matrices, entries = [], []
    for result in results:
        index = {label: at for at, label in enumerate(result.counts.classes)}
        spans = [span for span, _, _ in result.clips]
        sureness = [
            answer.confidence if answer else None
            for answer in answers_to(spans, answers[result.system])
        ]
        members: dict[tuple[int, int], list[int]] = {}
        for at, (_, label, answer) in enumerate(result.clips):
            members.setdefault((index[label], index[answer]), []).append(at)
        cells = []
        for (row, column), indices in sorted(members.items()):
            listed: list[tuple[int, float | None]] = []
            cells.append((row, column, len(indices), listed))
            for rank, at in enumerate(sorted(indices, key=lambda at: -(sureness[at] or 0))):
                entries.append(((rank, row == column), spans[at], sureness[at], listed))
        matrices.append({"labels": list(index), "cells": cells})

    # Round by round through all the cells, so that each has a clip before any has two.
    entries.sort(key=lambda entry: entry[0])
    numbers: dict[Span, int] = {}
    for _, span, confidence, listed in entries[:_LISTED]:
        listed.append((numbers.setdefault(span, len(numbers)), confidence))
    content = {"matrices": matrices, "clips": [described(span, sounds) for span in numbers]}
    unlisted = f"The least confident clips of large cells, beyond {_LISTED:,} entries in all."
    return content, [unlisted] if len(entries) > _LISTED else []


def described(span: Span, sounds: Playlist) -> dict[str, Any]:
    return {"name": span.name, "times": span.times, "sound": sounds.clip(span)}


def answers_to(clips: Sequence[Span], answers: Mapping[str, Recording]) -> list[Span | None]:
    """A hypothesis's most confident row for each clip, if it names a class for that clip."""
    rows = {name: rows_by_clip(recording.spans) for name, recording in answers.items()}
    ends = {
        name: max((times[1] for times in given if times), default=0) for name, given in rows.items()
    }

    def answer(clip: Span) -> Span | None:
        given, times = rows.get(clip.name, {}), milliseconds(clip.times)
        if times is None and len(given) == 1:  # a whole clip's answer may have times
            [times] = given
        elif times and given and 0 < times[1] - ends[clip.name] <= LATE:  # cut at the audio's end
            times = times[0], ends[clip.name]
        named = (row for row in given.get(times, ()) if row.label not in (None, UNSURE))
        return max(named, key=lambda row: row.confidence or 0, default=None)

    return list(map(answer, clips))
