"""Which class may follow which."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from kcat.core.corpus import OTHERS, Corpus
from kcat.core.errors import KcatError
from kcat.core.names import respellings

BEGINNING = "<start>"
"""What a recording's first event follows."""


@dataclass(frozen=True)
class Grammar:
    """Background may come between any two events, and a grammar looks through it."""

    successors: Mapping[str, Mapping[str, float]]
    """Each class's successors, with relative weights. Anything may follow a class not listed."""
    origin: str = ""

    @classmethod
    def estimate(cls, corpus: Corpus, *, smoothing: float) -> "Grammar":
        """Bigrams of the labels in order of onset, with `smoothing` added to every count."""
        if not any(span.times and span.label for span in corpus.spans):
            raise KcatError(f"{corpus.origin}: a grammar needs labels with onsets and offsets")
        counts = Counter[tuple[str, str]]()
        for recording in corpus.recordings:
            labels = [span.label for span in recording.spans if span.label and span.label != OTHERS]
            counts.update(pairwise([BEGINNING, *labels]))
        classes = [label for label in corpus.labels if label != OTHERS]
        successors = {}
        for first in BEGINNING, *classes:
            weights = {second: counts[first, second] + smoothing for second in classes}
            if total := sum(weights.values()):
                successors[first] = {label: w / total for label, w in weights.items() if w}
            else:  # it only ever came last, and with no row, anything could follow it
                successors[first] = weights
        return cls(successors)

    def over(self, classes: Iterable[str]) -> "Grammar":
        """The grammar in a model's spelling of its classes. Any other class is an error."""
        known = sorted(set(classes) - {OTHERS})
        named = (set(self.successors) - {BEGINNING}).union(*self.successors.values())
        name = {label: label for label in known} | respellings(named, known)
        if strangers := sorted(named - set(name)):
            raise KcatError(f"{self.origin}: the model has no event class '{strangers[0]}'")
        successors = {
            name.get(first, first): {name[second]: weight for second, weight in weights.items()}
            for first, weights in self.successors.items()
        }
        return Grammar(successors, self.origin)
