"""Cross-validation of any system."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain

from kcat import jobs
from kcat.core import limits
from kcat.core.corpus import OTHERS, UNSURE, Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.core.options import option
from kcat.corpora.split import assign_folds, leaking_groups
from kcat.data.example import Example, FrameRange
from kcat.data.source import FeatureSource
from kcat.decode.clips import Classifier
from kcat.decode.events import Decoder
from kcat.metrics.clips import ClipCounts
from kcat.metrics.pairing import has_tags, pair_clips
from kcat.metrics.tags import TagCounts
from kcat.systems.base import Decoding, Model
from kcat.workflows.training import Training

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Protocol:
    continuous: bool = False
    """Find events, rather than label clips and spans."""
    folds: int | None = None
    """So many grouped folds. By default the source's own, or else five."""
    leave_one_out: bool = False
    """Each group is a fold; where there are none, each recording."""
    min_recordings: int | None = None
    """A class with fewer is trained but not tested. Leaving one out, five; else one."""
    train_seconds: float | None = None
    """Train on no more than this of each example."""
    test_seconds: Sequence[float] = ()
    """Test on no more than this of each clip. One model is tested at all of these lengths."""

    def __post_init__(self) -> None:
        limits.check(option("train_seconds"), self.train_seconds or 0, limits.SECONDS)
        for seconds in self.test_seconds:
            limits.check(option("test_seconds"), seconds, limits.SECONDS)
        if self.folds and self.leave_one_out:
            raise KcatError(f"give {option('folds')} or {option('leave_one_out')}, not both")
        if self.continuous and self.test_seconds:
            raise KcatError(
                f"{option('test_seconds')} is for clips, not for {option('continuous')}"
            )

    def decode(self, model: Model, source: FeatureSource) -> list[list[Span]]:
        """The hypotheses at each test length."""
        if self.continuous:
            return [list(Decoder(model, Decoding()).decode(source))]
        lengths: Sequence[float | None] = self.test_seconds or [None]
        return [Classifier(model, seconds=seconds).decode(source) for seconds in lengths]

    def tested(self, corpus: Corpus, dictionary: Dictionary) -> Corpus:
        """The corpus without rare classes. A clip that is tested keeps all of its labels."""
        class_of = {label: dictionary.label_of(label) for label in corpus.labels}
        heard = {(class_of[s.label], s.name) for s in corpus.spans if s.label in class_of}
        counts = Counter(label for label, _ in heard)
        fewest = self.min_recordings or (5 if self.leave_one_out else 1)
        if rare := sorted(label for label, count in counts.items() if count < fewest):
            log.info("Not tested, for fewer than %d recordings: %s", fewest, some(rare, 30))
        untested = {label for label, name in class_of.items() if name in rare}
        if not self.continuous:
            untested.add(UNSURE)
        clips = {(s.name, s.times) for s in corpus.spans if s.label not in untested}
        spans = [
            s
            for s in corpus.spans
            if s.label not in untested or (not self.continuous and (s.name, s.times) in clips)
        ]
        if all(s.label == UNSURE for s in spans):
            raise KcatError(f"{corpus.origin}: no class has {fewest} recordings to test")
        return corpus.with_spans(spans)

    def assign(self, corpus: Corpus, seed: int) -> dict[str, str]:
        """Each recording's fold."""
        recordings = corpus.recordings
        if self.leave_one_out:
            return {recording.name: recording.group for recording in recordings}
        if self.folds or not any(span.fold for span in corpus.spans):
            folds = assign_folds(corpus, self.folds or 5, seed=seed)
            return {name: str(fold) for name, fold in folds.items()}
        given = {recording.name: recording.fold for recording in recordings}
        if leaks := len(leaking_groups(corpus)):
            log.warning(
                "%d groups span the source's own folds; %s keeps them whole",
                leaks,
                option("folds", "N"),
            )
        return given


def cross_validate(
    training: Training,
    source: FeatureSource,
    protocol: Protocol,
) -> tuple[Corpus, list[Corpus]]:
    """The part of an archived source that was tested, and the hypotheses at each test length."""
    examples, system = training.examples(source), training.system
    dictionary = source.dictionary or examples.dictionary
    archive, continuous = examples.archive, protocol.continuous
    if protocol.train_seconds:
        frames = max(1, round(protocol.train_seconds / source.front_end.period))
        examples = examples.only(_shortened(item, frames) for item in examples.items)
    fold_of = protocol.assign(source.corpus, system.seed)
    if len(set(fold_of.values())) < 2:
        raise KcatError(
            f"{source.corpus.origin}: it has only one fold or group, so none to hold out"
        )
    folds = {
        archive.find(recording): fold_of[recording.name] for recording in source.corpus.recordings
    }
    tested = protocol.tested(source.corpus, dictionary)
    held_out: dict[str, list[Span]] = {}
    for span in tested.spans:
        held_out.setdefault(fold_of[span.name], []).append(span)

    def run(fold: str) -> list[list[Span]]:
        rest = examples.only(item for item in examples.items if folds[item.whole.recording] != fold)
        if set(rest.dictionary.classes) <= {OTHERS}:
            raise KcatError(
                f"{source.corpus.origin}: without '{fold}' there is nothing to train on"
            )
        model = system.train(rest, continuous=continuous).model
        model = replace(model, audio_rates=())  # every recording counts, whatever its rate
        return protocol.decode(model, source.only(tested.with_spans(held_out[fold])))

    with _quiet():
        system.prepare_folds(examples, leave_one_out=protocol.leave_one_out)
        results = jobs.run(run, sorted(held_out), "Cross-validating")
    found = [tuple(chain(*parts)) for parts in zip(*results, strict=True)]
    for spans in [] if continuous else found:
        _report(tested, spans, dictionary)
    name, timed = system.name, tested.timed or continuous
    return tested, [Corpus(spans, name, timed, continuous) for spans in found]


def _report(tested: Corpus, found: tuple[Span, ...], dictionary: Dictionary) -> None:
    truth, answers = dictionary.merge(tested), tested.with_spans(found)
    clips = pair_clips(truth, answers)
    references, hypotheses = [clip.labels for clip in clips], [clip.answered for clip in clips]
    if has_tags(truth) or has_tags(answers):
        tags = TagCounts.of(references, hypotheses).measures
        log.info(
            "F1: %.1f%% over labels, %.1f%% over classes",
            100 * tags["MICRO_F1"],
            100 * tags["MACRO_F1"],
        )
        return
    measures = ClipCounts(Counter((clip.labels[0], clip.answered[0]) for clip in clips)).measures
    log.info(
        "Right: %.1f%% of clips, %.1f%% over classes",
        100 * measures["ACC"],
        100 - 100 * measures["ERR"],
    )


def _shortened(item: Example, frames: int) -> Example:
    """The start of an example, from its first sound."""
    stop = (item.parts[0] if item.parts else item.whole).start + frames

    def cut(part: FrameRange) -> FrameRange:
        return part._replace(stop=min(part.stop, stop))

    parts, pauses = (
        tuple(cut(s) for s in ranges if s.start < stop) for ranges in (item.parts, item.pauses)
    )
    return item._replace(whole=cut(item.whole), parts=parts, pauses=pauses)


@contextmanager
def _quiet() -> Iterator[None]:
    """What training has to say, it would say for each fold."""
    logging.disable(logging.INFO)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
