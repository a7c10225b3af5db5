"""The page's audio: what is asked for, what fits, and what has to be left out."""

import logging
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kcat.core import progress
from kcat.core.corpus import Span
from kcat.core.errors import BadAudio, some
from kcat.io.audio import probe, read_blocks
from kcat.io.opus import RATE, OpusEncoder, largest_size
from kcat.report.page.tables import counted

log = logging.getLogger(__name__)

LONGEST_CLIP = 30.0
"""Seconds of a clip that the page plays."""
_BIT_RATES = 48_000, 32_000, 24_000, 20_000, 16_000
_WRAPPING = 60
"""Bytes of JSON around one sound."""


class _Excerpt(NamedTuple):
    path: Path
    start: float
    seconds: float
    clip: bool


class Playlist:
    """Numbers the sounds that a page would like to play. Those asked for first have priority."""

    def __init__(self) -> None:
        self._numbers: dict[_Excerpt, int] = {}
        self._durations: dict[Path, float] = {}
        self._faults: dict[Path, str] = {}
        self._shortened = False

    def duration(self, path: Path) -> float | None:
        """Seconds, or None for audio that is missing or bad."""
        if path not in self._durations and path not in self._faults:
            try:
                self._durations[path] = probe(path).duration
            except BadAudio as error:
                self.reject(path, error)
        return self._durations.get(path)

    def reject(self, path: Path, error: BadAudio) -> None:
        self._durations.pop(path, None)
        self._faults[path] = str(error)

    def clip(self, span: Span) -> int | None:
        duration = self.duration(span.path) or 0.0
        onset, offset = span.times or (0.0, duration)
        seconds = min(offset, duration) - onset
        self._shortened |= seconds > LONGEST_CLIP
        return self._number(_Excerpt(span.path, onset, min(seconds, LONGEST_CLIP), True))

    def recording(self, path: Path) -> int | None:
        return self._number(_Excerpt(path, 0.0, self.duration(path) or 0.0, False))

    def embed(self, room: int) -> tuple[dict[int, Any], list[str]]:
        """The sounds by number, in `room` bytes of JSON, and a sentence for each thing left out."""
        wanted = list(self._numbers)
        roomy = (rate for rate in _BIT_RATES if _cost(wanted, rate) <= room)
        bit_rate = next(roomy, _BIT_RATES[-1])
        chosen = _chosen(wanted, bit_rate, room)
        sounds = {}
        for excerpt, data in self._encoded(chosen.values(), bit_rate):
            if (room := room - len(data) - _WRAPPING) >= 0:
                sounds[excerpt] = {"seconds": round(excerpt.seconds, 3), "data": data}
        kept = {whole: part for whole, part in chosen.items() if part in sounds}
        numbered = {self._numbers[whole]: sounds[part] for whole, part in kept.items()}
        return numbered, self._left_out(kept)

    def _number(self, excerpt: _Excerpt) -> int | None:
        if excerpt.seconds * RATE < 2:
            return None
        return self._numbers.setdefault(excerpt, len(self._numbers))

    def _encoded(self, excerpts: Iterable[_Excerpt], rate: int) -> Iterator[tuple[_Excerpt, str]]:
        by_file: dict[Path, list[_Excerpt]] = {}
        for excerpt in excerpts:
            by_file.setdefault(excerpt.path, []).append(excerpt)
        total = sum(excerpt.seconds for of_file in by_file.values() for excerpt in of_file)
        with progress.task("Compressing audio", total) as advance:
            for path, of_file in by_file.items():
                try:
                    for excerpt, data in _cut(path, of_file, rate, advance):
                        yield excerpt, b64encode(data).decode()
                except BadAudio as error:
                    self.reject(path, error)

    def _left_out(self, kept: dict[_Excerpt, _Excerpt]) -> list[str]:
        notes, readable = (
            [],
            [excerpt for excerpt in self._numbers if excerpt.path not in self._faults],
        )
        clips = [excerpt for excerpt in readable if excerpt.clip]
        if silent := sum(excerpt not in kept for excerpt in clips):
            notes.append(
                f"The sound of {silent:,} of {counted(len(clips), 'clip')}, for lack of room. "
                "Each cell's most confident clips were taken first, and mistakes before the rest."
            )
        recordings = [excerpt for excerpt in readable if not excerpt.clip]
        whole = sum(excerpt.seconds for excerpt in recordings)
        if (
            lost := whole - sum(kept[excerpt].seconds for excerpt in recordings if excerpt in kept)
        ) > 0:
            notes.append(
                f"The sound of the last {lost / 60:,.1f} of the recordings' {whole / 60:,.1f} "
                "minutes, for lack of room."
            )
        if self._shortened:
            notes.append(f"Whatever follows the first {LONGEST_CLIP:g} s of a clip.")
        if self._faults:
            log.warning("no sound for the page from %s", some(self._faults.values(), 1))
            names = some((path.name for path in self._faults), 3)
            count = counted(len(self._faults), "file")
            notes.append(f"The sound of {count} that could not be found or read: {names}.")
        return notes


def _cost(excerpts: Iterable[_Excerpt], bit_rate: int) -> int:
    """Bytes in the page, where Base64 makes four of three."""
    return sum(largest_size(excerpt.seconds, bit_rate) * 4 // 3 + _WRAPPING for excerpt in excerpts)


def _chosen(wanted: list[_Excerpt], bit_rate: int, room: int) -> dict[_Excerpt, _Excerpt]:
    """The part of each excerpt that fits. Clips and recordings may each claim half the room."""
    recordings = [excerpt for excerpt in wanted if not excerpt.clip]
    reserved, chosen = min(room // 2, _cost(recordings, bit_rate)), {}
    for clip in wanted:
        if clip.clip and (cost := _cost([clip], bit_rate)) <= room - reserved:
            chosen[clip], room = clip, room - cost
    for recording in recordings:
        if (cost := _cost([recording], bit_rate)) > room:
            if (seconds := int(recording.seconds * room / cost) - 1) > 0:
                chosen[recording] = recording._replace(seconds=seconds)
            break
        chosen[recording], room = recording, room - cost
    return chosen


def _cut(
    path: Path, excerpts: list[_Excerpt], bit_rate: int, advance: progress.Advance
) -> Iterator[tuple[_Excerpt, bytes]]:
    """Compress any number of excerpts in one pass over their file, a block at a time."""
    waiting, position = sorted(excerpts, reverse=True), 0
    active: dict[_Excerpt, OpusEncoder] = {}
    for block in read_blocks(path, rate=RATE):
        while waiting and int(waiting[-1].start * RATE) < position + len(block):
            active[waiting.pop()] = OpusEncoder(bit_rate)
        for excerpt, encoder in list(active.items()):
            first = int(excerpt.start * RATE) - position
            last = first + round(excerpt.seconds * RATE)
            encoder.push(part := block[max(first, 0) : last])
            advance(len(part) / RATE)
            if last <= len(block):
                yield excerpt, active.pop(excerpt).finish()
        if not (waiting or active):
            return
        position += len(block)
    yield from ((excerpt, encoder.finish()) for excerpt, encoder in active.items())
