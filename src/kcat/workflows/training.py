"""From a source to a model in one step: what `kcat train` and `kcat.train` both run."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeAlias

from kcat.core.corpus import OTHERS, Corpus
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.core.options import option, require_switches
from kcat.data.arrays import source_of_clips
from kcat.data.examples import Examples, require_examples
from kcat.data.extract import archived
from kcat.data.source import FeatureSource
from kcat.features import catalogue
from kcat.io import hdf5
from kcat.io.archive import Archive
from kcat.io.merge import merged
from kcat.io.results import write_results
from kcat.io.source import read_source
from kcat.io.tables import dictionary_in, read_dictionary
from kcat.systems.base import System, Trained, not_applicable
from kcat.systems.registry import system_named

log = logging.getLogger(__name__)

Source: TypeAlias = Path | Iterable[Any]
"""A path, a list of paths, or `Clip`s."""

_FRONT_END = "rate", "frame", "shift", "bands", "channel"


@dataclass(frozen=True)
class Training:
    """A system, and how a source is turned into its examples."""

    system: System
    front_end: dict[str, Any]
    """The options that differ from the usual front end of the system's features."""
    dictionary: Dictionary | None
    scenes: bool | None
    skip_bad: bool

    @classmethod
    def of(
        cls,
        system: str,
        dictionary: Path | None = None,
        *,
        scenes: bool | None = None,
        skip_bad: bool = False,
        **options: Any,
    ) -> "Training":
        """`options` are the system's and the front end's. None stands for the default."""
        require_switches(scenes=scenes, skip_bad=skip_bad)
        options = {name: value for name, value in options.items() if value is not None}
        front_end = {name: options.pop(name) for name in _FRONT_END if name in options}
        named = system_named(system, **options)
        if scenes and "false_alarms" in options:
            raise not_applicable("false_alarms", "scenes")
        classes = read_dictionary(dictionary) if dictionary else None
        return cls(named, front_end, classes, scenes, skip_bad)

    def run(
        self, source: Source, *, beside: Path | None = None, held_out: Path | None = None
    ) -> tuple[Examples, Trained]:
        """Temporary files go `beside` the given path."""
        if held_out and not self.system.HOLDS_OUT:
            raise KcatError(
                f"{option('held_out')} does not apply to {self.system.name}; use kcat crossval"
            )
        with self.features(source, beside) as features:
            examples = self.examples(features)
            trained = self.system.train(examples)
        conclude(trained, held_out)
        return examples, trained

    def examples(self, features: FeatureSource) -> Examples:
        return Examples.gather(features, features.dictionary, scenes=self.scenes)

    @contextmanager
    def features(self, source: Source, beside: Path | None) -> Iterator[FeatureSource]:
        """A source as an archive of the system's features, with its dictionary.

        Labels that do not fit the dictionary are refused first, as extraction can take long.
        """
        opened, dictionary = self._open(source)
        self.system.check(opened.front_end)
        require_examples(opened.corpus, dictionary)
        with archived(opened, beside) as stored:
            yield replace(stored, listed=opened.listed, dictionary=dictionary).with_copies_grouped()

    def _open(self, source: Source) -> tuple[FeatureSource, Dictionary]:
        paths = paths_in(source)
        if archive := next(filter(hdf5.is_hdf5, paths), None):
            if len(paths) > 1:
                raise KcatError(f"{archive}: give an archive on its own")
            opened = self._open_archive(archive)
            return opened, self.dictionary or Dictionary.identity(opened.listed)
        front_end = catalogue.front_end(self.system.features, **self.front_end)
        corpora = {path: read_source(path) for path in paths}
        for path, corpus in corpora.items():
            if corpus.is_recognised:
                log.warning("%s: these are a recogniser's results; review them first", path)
        if corpora:
            corpus = merged(list(corpora.values()))
            opened = FeatureSource.of_audio(corpus, front_end, skip_bad=self.skip_bad)
        else:
            assert not isinstance(source, Path)
            opened = source_of_clips(source, front_end)
        return opened, self.dictionary or _dictionary_of(corpora, opened.listed)

    def _open_archive(self, path: Path) -> FeatureSource:
        """It may hold further features, so that one extraction serves many systems."""
        features, stored = self.system.features, FeatureSource.of_archive(Archive(path))
        options = vars(stored.front_end) | self.front_end
        if not catalogue.holds(stored.front_end, features):
            options["features"] = features
        stored.require(catalogue.front_end(**options))
        return replace(stored, front_end=replace(stored.front_end, features=features))


def paths_in(source: Source) -> list[Path]:
    """The paths of a source. There are none if it holds clips."""
    given = [source] if isinstance(source, Path) else source
    is_list = isinstance(given, list) and all(isinstance(item, Path) for item in given)
    return list(dict.fromkeys(given)) if is_list else []


def _dictionary_of(corpora: dict[Path, Corpus], labels: Sequence[str]) -> Dictionary:
    """The entries of the source folders' dictionaries. Any other label is a class of its own."""
    dictionaries = []
    for source, corpus in corpora.items():
        if path := dictionary_in(source):
            log.info("using the dictionary %s", path)
            dictionaries.append(dictionary := read_dictionary(path))
            if lacking := dictionary.lacks(corpus.labels):
                raise KcatError(
                    f"{path}: the dictionary lacks the label {some(map(repr, lacking))}; add a row "
                    "for each, or move the file out of the folder"
                )
            if unused := dictionary.unused(labels):
                log.warning("%s: left out, for want of examples: %s", path, some(unused))
    return reduce(Dictionary.extended, [*dictionaries, Dictionary.identity(labels)]).only(labels)


def conclude(trained: Trained, held_out: Path | None) -> None:
    """Warn of what the model cannot do, and write its answers for the held-out examples."""
    if len(trained.model.dictionary.classes) == 1 and not trained.streams:
        log.warning("with one class, every clip is given that label; add examples of '%s'", OTHERS)
    if len(rates := trained.model.audio_rates) > 1:
        log.warning(
            "the examples have rates from %d to %d Hz, and this system may tell classes by their "
            "rate; %s prevents that",
            *(rates[0], rates[-1], option("rate", rates[0])),
        )
    if held_out and (guesses := trained.held_out) is not None:
        write_results(held_out, guesses, timed=any(guess.times for guess in guesses), events=False)
