"""The frames of a corpus, from its audio or from an archive, handed out to jobs."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from kcat import jobs
from kcat.core import progress
from kcat.core.arrays import Floats
from kcat.core.corpus import Corpus, Recording
from kcat.core.dictionary import Dictionary
from kcat.core.errors import BadAudio, KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.options import option
from kcat.core.stream import through
from kcat.data.lanes import frames_in_lanes
from kcat.features import catalogue
from kcat.io import hdf5
from kcat.io.archive import Archive
from kcat.io.audio import read_blocks
from kcat.io.check import bad_files, fit_spans, probe_audio
from kcat.io.copies import group_copied_frames
from kcat.io.files import Version, version_of
from kcat.io.source import Purpose, read_source

log = logging.getLogger(__name__)

R = TypeVar("R")

_SHORT, _LONG = 60, 300
"""Seconds of audio that are worth sharing out: of several recordings, and of a single one."""


class RecordingFrames(NamedTuple):
    """One recording, as a job gets it."""

    recording: Recording
    duration: float
    read: Callable[..., Iterator[Floats]]
    """Gives its frames, also in another process. With spare cores, it takes a number of `lanes`."""
    batch: int
    """Recordings of one batch are handled one after another, by the same process."""
    spare_cores: bool
    """It is long, and the only one, so it is worth sharing out."""


def _read_file(
    recording: Recording, front_end: FrontEnd, versions: Mapping[Path, Version | None] = {}
) -> Iterator[Floats]:
    path = recording.path
    return read_blocks(
        path, rate=front_end.rate, channel=front_end.channel, version=versions.get(path)
    )


@dataclass
class FeatureSource:
    """A checked corpus, and the way to the frames of its recordings."""

    corpus: Corpus
    front_end: FrontEnd
    durations: dict[str, float]
    archive: Archive | None = None
    skip_bad: bool = False
    skipped: dict[Path, str] = field(default_factory=dict)
    """The files that were left out, and why."""
    listed: tuple[str, ...] = ()
    """The source's labels, those of the files that were left out among them."""
    audio: Callable[[Recording, FrontEnd], Iterator[Floats]] = _read_file
    """Gives a recording's mono samples at the front end's rate, where there is no archive."""
    dictionary: Dictionary | None = None
    """What training takes the labels to mean."""
    rates: dict[str, int] = field(default_factory=dict)
    """The sample rate of each recording's audio. It is empty for an archive that has none."""

    @classmethod
    def open(
        cls,
        inputs: Sequence[Path],
        front_end: FrontEnd,
        *,
        labels: Path | None = None,
        skip_bad: bool = False,
        purpose: Purpose = "labels",
    ) -> "FeatureSource":
        """Sources, or one archive, of which `labels` may pick a part."""
        if not any(map(hdf5.is_hdf5, inputs)):
            if labels:
                raise KcatError(
                    f"{labels}: {option('labels')} picks from a feature archive; give one"
                )
            return cls.of_audio(read_source(*inputs, purpose=purpose), front_end, skip_bad=skip_bad)
        if len(inputs) > 1:
            raise KcatError(f"{next(filter(hdf5.is_hdf5, inputs))}: give an archive on its own")
        picked = read_source(labels, purpose=purpose) if labels else None
        source = cls.of_archive(Archive(inputs[0]), picked)
        source.require(front_end)
        return replace(source, skip_bad=skip_bad)

    @classmethod
    def of_audio(
        cls, corpus: Corpus, front_end: FrontEnd, *, skip_bad: bool = False
    ) -> "FeatureSource":
        read = partial(_read_file, versions={r.path: version_of(r.path) for r in corpus.recordings})
        good, found, faults = probe_audio(_filled(corpus), skip_bad=skip_bad)
        durations = {name: audio.duration for name, audio in found.items()}
        rates = {name: audio.rate for name, audio in found.items()}
        source = cls(
            good,
            front_end,
            durations,
            skip_bad=skip_bad,
            listed=corpus.labels,
            audio=read,
            rates=rates,
        )
        source._skip([r for r in corpus.recordings if r.name not in durations], faults)
        return source

    @classmethod
    def of_archive(cls, archive: Archive, corpus: Corpus | None = None) -> "FeatureSource":
        """The recordings of `corpus` in an archive, or by default all of them."""
        corpus = corpus or archive.corpus
        kept = [r for r in _filled(corpus).recordings if not archive.was_skipped(r)]
        indices = {r.name: archive.find(r) for r in kept}
        durations = {name: float(archive.durations[at]) for name, at in indices.items()}
        rates = {name: archive.rates[at] for name, at in indices.items() if archive.rates}
        spans = (span for r in kept for span in fit_spans(r, durations[r.name]).spans)
        good = corpus.with_spans(spans)
        return cls(good, archive.front_end, durations, archive, listed=corpus.labels, rates=rates)

    def require(self, front_end: FrontEnd) -> None:
        """Refuse an archive that was made with another front end."""
        assert self.archive
        front_end.require(self.front_end, str(self.archive.path))
        if front_end.channel not in (None, self.front_end.channel):
            log.warning(
                "%s: these features are not of channel %d", self.archive.path, front_end.channel
            )

    def map(self, function: Callable[[RecordingFrames], R], what: str) -> list[tuple[Recording, R]]:
        """`function` of each recording. Files that turn out damaged are all named at the end."""
        recordings, seconds = self.corpus.recordings, sum(self.durations.values())
        spare_cores = len(recordings) == 1 and seconds >= _LONG and jobs.count() > 1

        def job(batch: tuple[int, Sequence[Recording]]) -> list[tuple[R | None, str]]:
            total = sum(self.durations[recording.name] for recording in batch[1]) or 1
            outcomes: list[tuple[R | None, str]] = []
            for recording in batch[1]:
                read = partial(self._frames, recording, total, spare_cores)
                given = RecordingFrames(
                    recording, self.durations[recording.name], read, batch[0], spare_cores
                )
                try:
                    outcomes.append((function(given), ""))
                except BadAudio as error:
                    outcomes.append((None, str(error)))
            return outcomes

        if len(recordings) == 1 or seconds < _SHORT:
            with progress.task(what, 1) as advance, jobs.reporting(advance):
                outcomes = job((0, recordings))
        else:
            batches = jobs.run(job, list(enumerate(jobs.batches(recordings))), what)
            outcomes = [outcome for batch in batches for outcome in batch]

        faults = [fault for _, fault in outcomes if fault]
        if faults and not (self.skip_bad and len(faults) < len(recordings)):
            raise bad_files(faults, len(recordings))
        pairs = list(zip(recordings, outcomes, strict=True))
        self._skip([recording for recording, (_, fault) in pairs if fault], faults)
        return [(recording, result) for recording, (result, _) in pairs if result is not None]

    def only(self, corpus: Corpus) -> "FeatureSource":
        """The same frames, for some of the recordings."""
        durations = {r.name: self.durations[r.name] for r in corpus.recordings}
        return replace(self, corpus=corpus, durations=durations)

    def at_rates(self, objection: Callable[[int], str | None]) -> "FeatureSource":
        """Treats a recording as a bad file if there is an objection to its sample rate."""
        recordings = self.corpus.recordings if self.rates else ()
        bad = {r.name: r for r in recordings if objection(self.rates[r.name])}
        if not bad:
            return self
        faults = [f"{r.path}: {objection(self.rates[name])}" for name, r in bad.items()]
        if not (self.skip_bad and len(bad) < len(recordings)):
            raise bad_files(faults, len(recordings))
        self._skip(list(bad.values()), faults)
        return self.only(self.corpus.with_spans(s for s in self.corpus.spans if s.name not in bad))

    def with_copies_grouped(self) -> "FeatureSource":
        """An archived source in which recordings of identical audio share a group."""
        assert self.archive
        return replace(self, corpus=group_copied_frames(self.corpus, self.archive))

    def _frames(
        self, recording: Recording, total: float, spare_cores: bool, lanes: int = 1
    ) -> Iterator[Floats]:
        """Each block advances the job, which has a `total` of seconds to read."""
        front_end = self.front_end
        if self.archive:
            blocks = self.archive.blocks(self.archive.find(recording))
            if front_end != self.archive.front_end:
                blocks = through(catalogue.derived(self.archive.front_end, front_end), blocks)
        elif spare_cores:
            blocks = frames_in_lanes(partial(self.audio, recording, front_end), front_end, lanes)
        else:
            blocks = through(catalogue.stream(front_end), self.audio(recording, front_end))
        for block in blocks:
            yield block
            jobs.advance(len(block) * front_end.period / total)

    def _skip(self, recordings: list[Recording], faults: list[str]) -> None:
        for recording, fault in zip(recordings, faults, strict=True):
            if recording.path not in self.skipped:
                log.warning("left out: %s", fault)
            self.skipped[recording.path] = fault


def _filled(corpus: Corpus) -> Corpus:
    if not corpus.spans:
        raise KcatError(f"{corpus.origin}: it names no recording")
    return corpus
