"""The dictionary: which semantic class each acoustic variant belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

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
    def _label_of(self) -> dict[str, str]:
        own = {label: label for label in (OTHERS, *self.labels)}
        return own | dict(zip(self.variants, self.labels, strict=True))

    def label_of(self, name: str) -> str:
        """The class of a variant. The name of a class, and `others`, stand for themselves."""
        return self._label_of[name]

    def check(self, corpus: Corpus) -> None:
        """Refuse a corpus with a label that `label_of` does not know."""
        for span in corpus.spans:
            if span.label is not None and span.label not in self._label_of:
                raise KcatError(f"{span.where}: the dictionary lacks the label '{span.label}'")
