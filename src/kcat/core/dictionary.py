"""The dictionary: which semantic class each acoustic variant belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Corpus
from kcat.core.errors import KcatError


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
        labels = tuple(map(self.label_of, names))
        return Dictionary(names, labels, tuple(minimum.get(name, 0.0) for name in names))

    @cached_property
    def _label_of(self) -> dict[str, str]:
        itself = {label: label for label in (OTHERS, *self.labels)}
        return itself | dict(zip(self.variants, self.labels, strict=True))

    def label_of(self, name: str) -> str:
        """The class of a variant. The name of a class, and `others`, stand for themselves."""
        return self._label_of[name]

    def check(self, corpus: Corpus) -> None:
        """Refuse a corpus with a label that `label_of` does not know."""
        for span in corpus.spans:
            if span.label is not None and span.label not in self._label_of:
                raise KcatError(f"{span.where}: the dictionary lacks the label '{span.label}'")

    def merge(self, corpus: Corpus) -> Corpus:
        """A corpus with each variant called by its class."""
        self.check(corpus)
        return corpus.with_spans(
            replace(span, label=self.label_of(span.label)) if span.label else span
            for span in corpus.spans
        )
