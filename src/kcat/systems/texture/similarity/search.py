"""`kcat search`: the moments in some recordings that are likest to a few examples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kcat.core.corpus import Span
from kcat.core.frontend import FrontEnd
from kcat.data.example import FrameRange
from kcat.data.examples import Examples, seeded
from kcat.data.extract import archived
from kcat.data.source import FeatureSource
from kcat.features import catalogue
from kcat.io import hdf5
from kcat.io.archive import Archive
from kcat.systems.texture.features import bands
from kcat.systems.texture.similarity.matching import Matches, find_matches
from kcat.systems.texture.training import clips, stages

_CANDIDATES = 2_000
"""The fewest matches of a class that are ranked together."""
_OVERLAP = 20
"""Frames. Matches that share more are of one sound."""


def search(
    examples: Path,
    inputs: Sequence[Path],
    top: int,
    *,
    beside: Path | None = None,
    skip_bad: bool = False,
    rate: int | None = None,
    channel: int | None = None,
) -> list[Span]:
    """The `top` matches of each class, the likest first. Temporary files go `beside` a path."""
    front_end = _front_end([*inputs, examples], rate, channel)
    known = _named(FeatureSource.open([examples], front_end), examples)
    searched = FeatureSource.open(inputs, front_end, skip_bad=skip_bad, purpose="audio")
    with archived(known, beside) as stored, archived(searched, beside) as audio:
        assert audio.archive
        wanted = Examples.gather(stored, None, scenes=False)
        stages.require_sound(wanted)
        recordings = {audio.archive.find(r): r for r in audio.corpus.recordings}
        common = stages.common_bandwidth(wanted, clips.windows_of(wanted, seeded(0, "search")))
        found, most = dict[str, list[tuple[FrameRange, float]]](), max(_CANDIDATES, 3 * top)
        for bandwidth, ranges in _by_bandwidth(audio.archive, recordings, common).items():
            matches = find_matches(wanted, audio.archive, ranges, bandwidth, most=most)
            for label, of_class in matches.items():
                found.setdefault(label, []).extend(_joined(of_class))
    spans = [
        Span(
            (recording := recordings[frames.recording]).name,
            recording.path,
            label,
            frames.start * front_end.period,
            min(frames.stop * front_end.period, audio.durations[recording.name]),
            confidence=round(min(max(score, 0.0), 1.0), 3),
        )
        for label, scored in found.items()
        for frames, score in sorted(scored, key=lambda pair: -pair[1])[:top]
    ]
    return sorted(spans, key=lambda span: -(span.confidence or 0))


def _front_end(paths: Sequence[Path], rate: int | None, channel: int | None) -> FrontEnd:
    """That of an archive among the paths, if there is one."""
    archive = next(map(Archive, filter(hdf5.is_hdf5, paths)), None)
    if archive:
        stages.require_texture(archive.front_end)
    stored = vars(archive.front_end) if archive else {}
    given = {"rate": rate or stored.get("rate"), "channel": channel}
    return catalogue.front_end("texture", **given)


def _named(source: FeatureSource, path: Path) -> FeatureSource:
    """Audio with no labels at all is one class, named after its file or folder."""
    if source.listed or source.corpus.timed:
        return source
    name = path.resolve().name if path.is_dir() else path.stem
    corpus = source.corpus.with_spans(replace(span, label=name) for span in source.corpus.spans)
    return replace(source, corpus=corpus, listed=(name,))


def _by_bandwidth(
    archive: Archive, recordings: Iterable[int], most: float
) -> dict[float, list[FrameRange]]:
    """Recordings are compared with the examples in the band that both have."""
    groups: dict[float, list[FrameRange]] = {}
    for at in recordings:
        whole = FrameRange(at, 0, int(archive.lengths[at]))
        own = bands.bandwidth_of(archive.read(*next(whole.pieces())), archive.front_end)
        groups.setdefault(min(own, most), []).append(whole)
    return groups


def _joined(matches: Matches) -> list[tuple[FrameRange, float]]:
    """Matches that overlap are one, with the best of their scores."""
    joined: list[tuple[FrameRange, float]] = []
    for row, score in zip(matches.ranges.tolist(), matches.scores.tolist(), strict=True):
        frames = FrameRange(*row)
        if joined and (last := joined[-1][0]).recording == frames.recording:
            shared = min(last.stop, frames.stop) - frames.start
            if shared > min(last.length / 2, frames.length / 2, _OVERLAP):
                frames = last._replace(stop=max(last.stop, frames.stop))
                score = max(score, joined.pop()[1])
        if frames.length > 0:
            joined.append((frames, score))
    return joined
