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
from kcat.io.mp3 import Mp3Encoder, Quality
from kcat.report.page.tables import counted

log = logging.getLogger(__name__)

LONGEST_CLIP = 30.0
"""Seconds of a clip that the page plays."""
_SHORTEST = 0.001
_QUALITIES = (
    Quality(bit_rate=64_000, rate=32_000, cutoff=15_500),
    Quality(bit_rate=48_000, rate=32_000, cutoff=15_000),
    Quality(bit_rate=32_000, rate=24_000, cutoff=11_000),
    Quality(bit_rate=24_000, rate=24_000, cutoff=10_000),
    Quality(bit_rate=16_000, rate=16_000, cutoff=7_500),
)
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

    def embed(self, room: int) -> tuple[dict[str, Any], list[str]]:
        """The sounds by number, in `room` bytes of JSON, and a sentence for each thing left out."""
        wanted = list(self._numbers)
        roomy = (quality for quality in _QUALITIES if _cost(wanted, quality) <= room)
        quality = next(roomy, _QUALITIES[-1])
        chosen = _chosen(wanted, quality, room)
        sounds = {}
        for excerpt, data in self._encoded(chosen.values(), quality):
            if (room := room - len(data) - _WRAPPING) >= 0:
                sounds[excerpt] = {"seconds": round(excerpt.seconds, 3), "data": data}
        kept = {whole: part for whole, part in chosen.items() if part in sounds}
        numbered = {self._numbers[whole]: sounds[part] for whole, part in kept.items()}
        return {"sounds": numbered, "cutoff": quality.cutoff}, self._left_out(kept)

    def _number(self, excerpt: _Excerpt) -> int | None:
        if excerpt.seconds < _SHORTEST:
            return None
        return self._numbers.setdefault(excerpt, len(self._numbers))

    def _encoded(
        self, excerpts: Iterable[_Excerpt], quality: Quality
    ) -> Iterator[tuple[_Excerpt, str]]:
        by_file: dict[Path, list[_Excerpt]] = {}
        for excerpt in excerpts:
            by_file.setdefault(excerpt.path, []).append(excerpt)
        total = sum(excerpt.seconds for of_file in by_file.values() for excerpt in of_file)
        with progress.task("Compressing audio", total) as advance:
            for path, of_file in by_file.items():
                try:
                    for excerpt, data in _cut(path, of_file, quality, advance):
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


def _cost(excerpts: Iterable[_Excerpt], quality: Quality) -> int:
    """Bytes in the page, where Base64 makes four of three."""
    return sum(quality.largest_size(excerpt.seconds) * 4 // 3 + _WRAPPING for excerpt in excerpts)


def _chosen(wanted: list[_Excerpt], quality: Quality, room: int) -> dict[_Excerpt, _Excerpt]:
    """The part of each excerpt that fits. Clips and recordings may each claim half the room."""
    recordings = [excerpt for excerpt in wanted if not excerpt.clip]
    reserved, chosen = min(room // 2, _cost(recordings, quality)), {}
    for clip in wanted:
        if clip.clip and (cost := _cost([clip], quality)) <= room - reserved:
            chosen[clip], room = clip, room - cost
    for recording in recordings:
        if (cost := _cost([recording], quality)) > room:
            if (seconds := int(recording.seconds * room / cost) - 1) > 0:
                chosen[recording] = recording._replace(seconds=seconds)
            break
        chosen[recording], room = recording, room - cost
    return chosen


def _cut(
    path: Path, excerpts: list[_Excerpt], quality: Quality, advance: progress.Advance
) -> Iterator[tuple[_Excerpt, bytes]]:
    """Compress any number of excerpts in one pass over their file, a block at a time."""
    waiting, position, rate = sorted(excerpts, reverse=True), 0, quality.rate
    active: dict[_Excerpt, Mp3Encoder] = {}
    for block in read_blocks(path, rate=rate):
        while waiting and int(waiting[-1].start * rate) < position + len(block):
            active[waiting.pop()] = Mp3Encoder(quality)
        for excerpt, encoder in list(active.items()):
            first = int(excerpt.start * rate) - position
            last = first + round(excerpt.seconds * rate)
            encoder.push(part := block[max(first, 0) : last])
            advance(len(part) / rate)
            if last <= len(block):
                yield excerpt, active.pop(excerpt).finish()
        if not (waiting or active):
            return
        position += len(block)
    yield from ((excerpt, encoder.finish()) for excerpt, encoder in active.items())
