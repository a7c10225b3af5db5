"""The dictionary: which semantic class each acoustic variant belongs to."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, UNSURE, Corpus
from kcat.core.errors import KcatError, unknown
from kcat.core.names import class_key, respellings


@dataclass(frozen=True)
class Dictionary:
    """Three columns of equal length, with each variant listed once."""

    variants: tuple[str, ...]
    labels: tuple[str, ...]
    min_durations: tuple[float, ...]
    """Seconds; 0 where the dictionary sets no minimum."""

    @classmethod
    def identity(cls, labels: Iterable[str]) -> "Dictionary":
        """Each class as its own only variant."""
        names = tuple(sorted(set(labels)))
        return cls(names, names, (0.0,) * len(names))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.labels)))

    @cached_property
    def sounds(self) -> tuple[str, ...]:
        """The classes but for the background."""
        return tuple(label for label in self.classes if label != OTHERS)

    def sound_named(self, name: object) -> str:
        """The one of `sounds` that a user means, in any spelling."""
        if (label := respellings([str(name)], self.sounds).get(str(name), name)) in self.sounds:
            return str(label)
        raise unknown("class", str(name), self.sounds)

    @cached_property
    def class_indices(self) -> list[int]:
        """Where each variant's class stands in `classes`."""
        index = {label: at for at, label in enumerate(self.classes)}
        return [index[label] for label in self.labels]

    @cached_property
    def membership(self) -> Floats:
        """Shape (variants, classes), with a 1 where the variant belongs to the class."""
        return np.eye(len(self.classes), dtype=np.float32)[self.class_indices]

    def only(self, variants: Iterable[str]) -> "Dictionary":
        """The entries for these names, sorted. A class's own name is one more variant of it."""
        names = tuple(sorted(set(variants)))
        minimum = dict(zip(self.variants, self.min_durations, strict=True))
        listed = respellings(names, self._label_of)
        labels = tuple(map(self.label_of, names))
        minima = tuple(minimum.get(listed.get(name, name), 0.0) for name in names)
        return Dictionary(names, labels, minima)

    def extended(self, other: "Dictionary") -> "Dictionary":
        """With the other's entries for the names that this one does not know."""
        new = set(self.lacks(other.variants))
        entries = [*zip(*astuple(self), strict=True)]
        entries += [entry for entry in zip(*astuple(other), strict=True) if entry[0] in new]
        return Dictionary(*zip(*entries, strict=True))

    def unused(self, labels: Iterable[str]) -> list[str]:
        """The variants, but for `others`, that none of the labels means."""
        used = {OTHERS, *map(class_key, labels)}
        return sorted(name for name in self.variants if class_key(name) not in used)

    @cached_property
    def _label_of(self) -> dict[str, str]:
        """Variants come first, so that they win among names that are spelled alike."""
        variants = dict(zip(self.variants, self.labels, strict=True))
        return variants | {name: name for name in (OTHERS, *self.labels) if name not in variants}

    @cached_property
    def _label_of_key(self) -> dict[str, str]:
        return {class_key(name): label for name, label in reversed(self._label_of.items())}

    def label_of(self, name: str) -> str:
        """The class of a variant, in any spelling. A class, and `others`, stand for themselves."""
        return self._label_of.get(name) or self._label_of_key[class_key(name)]

    def lacks(self, labels: Iterable[str]) -> list[str]:
        """The labels that `label_of` does not know."""
        return [label for label in labels if class_key(label) not in self._label_of_key]

    def check(self, corpus: Corpus) -> None:
        """Refuse a corpus with a label that `label_of` does not know."""
        lacking = set(self.lacks(corpus.labels))
        if span := next((span for span in corpus.spans if span.label in lacking), None):
            raise KcatError(f"{span.where}: the dictionary lacks the label '{span.label}'")

    def merge(self, corpus: Corpus) -> Corpus:
        """A corpus with each variant called by its class."""
        self.check(corpus)
        return corpus.with_spans(
            replace(span, label=self.label_of(span.label))
            if span.label and span.label != UNSURE
            else span
            for span in corpus.spans
        )
