"""A database: a checked corpus, its dictionary, and its splits into training and test tables."""

import logging
import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path

from kcat.core import limits
from kcat.core.corpus import Corpus
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.corpora.folder import require_apart, require_replaceable, rewriting
from kcat.corpora.labelled import read_labelled, seconds_of
from kcat.corpora.split import assign_folds, hold_out, leaking_groups, trainable
from kcat.io.atomic import text_output, write_text
from kcat.io.copies import group_copied_audio
from kcat.io.labels.sheet import write_rows
from kcat.io.tables import dictionary_in, read_dictionary, write_dictionary, write_labels

log = logging.getLogger(__name__)

TEST_SHARE = 0.3


@dataclass(frozen=True)
class Database:
    corpus: Corpus
    durations: Mapping[str, float]
    """Seconds of each recording."""
    tested: Set[str]
    """The recordings in `test.tsv`."""


def make_database(
    source: Path,
    folder: Path,
    *,
    dictionary: Path | None = None,
    merge: bool = False,
    folds: int | None = None,
    min_durations: bool = False,
    skip_bad: bool = False,
    seed: int = 0,
) -> Database:
    """Check `source` and write its tables to `folder`, in place of those of an earlier run."""
    require_apart(folder, source)
    require_replaceable(folder, "database", ["train.tsv", "test.tsv", "dict.tsv"])
    dictionary = dictionary or dictionary_in(source)
    if merge and dictionary is None:
        raise KcatError("--merge needs a dictionary that says what to merge: add --dict")
    given = read_dictionary(dictionary) if dictionary else None
    corpus, durations, faults = read_labelled(source, skip_bad=skip_bad)
    corpus = group_copied_audio(corpus, durations)
    if given:
        log.info("using the dictionary %s", dictionary)
        given.check(corpus)
        if merge:
            corpus, given = _merged(corpus, given)
    limits.check(f"{source}: the number of classes", len(corpus.labels), limits.CLASSES)
    variants = _fitted(given, corpus) if given else Dictionary.identity(corpus.labels)

    tested = _testable(corpus, hold_out(corpus, TEST_SHARE, seed=seed), "test.tsv")
    if folds:
        fold_of = assign_folds(corpus, folds, seed=seed)
        corpus = corpus.with_spans(replace(s, fold=str(fold_of[s.name] + 1)) for s in corpus.spans)
    splits = {"": tested} | _folds(corpus)
    if folds:
        splits |= {name: _testable(corpus, splits[name], name) for name in splits if name}
    leaks = leaking_groups(corpus)

    with rewriting(folder, "database") as staging:
        for name, held in splits.items():
            train = _without(corpus, held)
            test = corpus.with_spans(span for span in corpus.spans if span.name in held)
            for table, part in ("train.tsv", train), ("test.tsv", test):
                write_labels(staging / name / table, part, read_at=folder / name / table)
            if min_durations:
                write_dictionary(staging / name / "dict.tsv", _shortest(variants, train, durations))
        if not min_durations:
            write_dictionary(staging / "dict.tsv", variants)
        if faults:
            write_text(staging / "skipped.txt", "".join(f"{fault}\n" for fault in faults))
        if leaks:
            _write_leaks(staging / "leaks.tsv", leaks)
    if leaks:
        log.warning(
            "groups that leak across the source's own folds: %d (%s). %s lists them, and --folds "
            "makes folds with no leak",
            *(len(leaks), some(leaks), folder / "leaks.tsv"),
        )
    return Database(corpus, durations, tested)


def _without(corpus: Corpus, names: Set[str]) -> Corpus:
    return corpus.with_spans(span for span in corpus.spans if span.name not in names)


def _merged(corpus: Corpus, dictionary: Dictionary) -> tuple[Corpus, Dictionary]:
    """Each variant renamed to its class, whose minimum is the least of its variants'."""
    rows = sorted(zip(dictionary.labels, dictionary.min_durations, strict=True), reverse=True)
    least, classes = dict(rows), dictionary.classes
    return dictionary.merge(corpus), Dictionary(classes, classes, tuple(least[c] for c in classes))


def _fitted(dictionary: Dictionary, corpus: Corpus) -> Dictionary:
    """A dictionary of exactly the corpus's labels, so that every variant can be trained."""
    if unused := dictionary.unused(corpus.labels):
        log.warning("left out of dict.tsv, for want of examples: %s", some(unused))
    return dictionary.only(corpus.labels)


def _shortest(dictionary: Dictionary, train: Corpus, durations: Mapping[str, float]) -> Dictionary:
    """With each variant's shortest example as its minimum, rounded down to a millisecond."""
    lengths = [(seconds_of(span, durations), span.label) for span in train.spans if span.label]
    least = {label: seconds for seconds, label in sorted(lengths, reverse=True)}
    minima = (math.floor(least.get(v, 0) * 1000 + 1e-6) / 1000 for v in dictionary.variants)
    return replace(dictionary, min_durations=tuple(minima))


def _testable(corpus: Corpus, held: Set[str], split: str) -> set[str]:
    tested = trainable(corpus, held)
    if not tested:
        raise KcatError(
            f"{corpus.origin}: too few independent recordings: once every class has one to train "
            f"on, none is left for {split}. `kcat train` can use the source with no split"
        )
    labels = {span.label for span in corpus.spans if span.name in tested}
    if untested := [label for label in corpus.labels if label not in labels]:
        log.warning("%s has no example of %s", split, some(untested))
    return tested


def _folds(corpus: Corpus) -> dict[str, set[str]]:
    """The recordings to test, by the name of each fold's folder."""
    if len({span.fold for span in corpus.spans} - {None}) < 2:
        return {}
    members: dict[str, set[str]] = {}
    for recording in corpus.recordings:
        members.setdefault(recording.fold, set()).add(recording.name)
    if all(fold.isdecimal() for fold in members):
        return {f"fold{fold}": members[fold] for fold in sorted(members, key=int)}
    names = {f"fold{number}": fold for number, fold in enumerate(sorted(members), 1)}
    log.info("%s", ", ".join(f"{name} is '{fold}'" for name, fold in names.items()))
    return {name: members[fold] for name, fold in names.items()}


def _write_leaks(path: Path, leaks: Mapping[str, list[str]]) -> None:
    with text_output(path) as file:
        rows = [(group, ",".join(folds)) for group, folds in leaks.items()]
        write_rows(file, ("group", "folds"), rows)
