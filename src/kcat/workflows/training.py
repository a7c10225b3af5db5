"""From a source to a model in one step: what `kcat train` and `kcat.train` both run."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kcat.core.corpus import OTHERS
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
from kcat.io.results import write_results
from kcat.io.tables import dictionary_in, read_dictionary
from kcat.systems.base import System, Trained, not_applicable
from kcat.systems.registry import system_named

log = logging.getLogger(__name__)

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
        self,
        source: Path | Iterable[Any],
        *,
        beside: Path | None = None,
        held_out: Path | None = None,
    ) -> tuple[Examples, Trained]:
        """Train on a source or on `Clip`s. Temporary files go `beside` the given path."""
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
    def features(
        self, source: Path | Iterable[Any], beside: Path | None
    ) -> Iterator[FeatureSource]:
        """A source as an archive of the system's features, with its dictionary.

        Labels that do not fit the dictionary are refused first, as extraction can take long.
        """
        opened = self._open(source)
        self.system.check(opened.front_end)
        dictionary = self.dictionary or _dictionary_of(source, opened)
        require_examples(opened.corpus, dictionary)
        with archived(opened, beside) as stored:
            yield replace(stored, listed=opened.listed, dictionary=dictionary).with_copies_grouped()

    def _open(self, source: Path | Iterable[Any]) -> FeatureSource:
        features = self.system.features
        if not (isinstance(source, Path) and hdf5.is_hdf5(source)):
            front_end = catalogue.front_end(features, **self.front_end)
            if isinstance(source, Path):
                return FeatureSource.open([source], front_end, skip_bad=self.skip_bad)
            return source_of_clips(source, front_end)
        # An archive may hold further features, so that one extraction serves many systems.
        stored = FeatureSource.of_archive(Archive(source))
        options = vars(stored.front_end) | self.front_end
        if not catalogue.holds(stored.front_end, features):
            options["features"] = features
        stored.require(catalogue.front_end(**options))
        return replace(stored, front_end=replace(stored.front_end, features=features))


def _dictionary_of(source: object, opened: FeatureSource) -> Dictionary:
    """The source folder's dictionary for the labels in use, or else a class for each label."""
    if not (isinstance(source, Path) and (path := dictionary_in(source))):
        return Dictionary.identity(opened.listed)
    log.info("using the dictionary %s", path)
    dictionary = read_dictionary(path)
    if lacking := dictionary.lacks(opened.listed):
        raise KcatError(
            f"{path}: the dictionary lacks the label {some(map(repr, lacking))}; add a row for "
            "each, or move the file out of the folder"
        )
    if unused := dictionary.unused(opened.listed):
        log.warning("%s: left out, for want of examples: %s", path, some(unused))
    return dictionary.only(opened.listed)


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
