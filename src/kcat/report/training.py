"""What training has to tell."""

import logging
from collections import Counter
from collections.abc import Sequence

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Corpus, Span
from kcat.core.errors import some
from kcat.data.examples import Examples
from kcat.metrics.clips import ClipCounts
from kcat.report.table import Table, render, visible
from kcat.systems.base import Trained

log = logging.getLogger(__name__)

_WEAK, _SHOWN = 0.2, 8
"""The classes with a higher error than this are listed, up to so many."""
_FEW = 10


def likelihood_log(variants: Sequence[str], history: Floats) -> str:
    """A row for each variant, and a column for each round."""
    header = ["variant", *(str(number + 1) for number in range(history.shape[1]))]
    rows = [
        [name, *(f"{v:.3f}" for v in rounds)]
        for name, rounds in zip(variants, history, strict=True)
    ]
    return render([Table(header, rows, "Log-likelihood a frame, before each round")])


def summary_of(examples: Examples, trained: Trained) -> str:
    """How good a new model is, as far as its system finds that out."""
    # With one class, every answer is right.
    if trained.held_out is None or len(trained.model.dictionary.classes) == 1:
        return ""
    if examples.by_passage:
        log.info("Passages of the same recordings are held out, so expect less on new ones")
    reference = Corpus(tuple(item.span for item in examples.items if item.span))
    return _held_out_summary(examples.dictionary.merge(reference), trained.held_out)


def _held_out_summary(reference: Corpus, guesses: Sequence[Span]) -> str:
    """How well the training examples are recognised, each with its group left out."""
    labels = {(span.name, span.times): span.label for span in reference.spans}
    pairs = Counter((str(labels[guess.name, guess.times]), str(guess.label)) for guess in guesses)
    sizes = Counter(span.label for span in reference.spans if span.label)
    lines, rows = [], []
    if pairs:
        counts = ClipCounts(pairs)
        right = counts.measures["ACC"]
        lines.append(f"Cross-validated accuracy: {right:.1%} of {pairs.total()} examples")
        weak = {
            k: of_class
            for k, of_class in counts.classes.items()
            if of_class.references and of_class.err > _WEAK
        }
        for label in sorted(weak, key=lambda label: -weak[label].err)[:_SHOWN]:
            wrong = Counter({b: n for (a, b), n in pairs.items() if a == label != b})
            taken = ", ".join(f"{name} ({n})" for name, n in wrong.most_common(2))
            rows.append([label, str(sizes[label]), f"{1 - weak[label].err:.0%}", taken])
    if untested := sorted(set(sizes) - {label for label, _ in pairs} - {OTHERS}):
        lines.append(f"Not cross-validated, as all examples are of one group: {some(untested, 20)}")
    if few := sorted(label for label, size in sizes.items() if size < _FEW and label != OTHERS):
        lines.append(f"More examples would help (under {_FEW}): {some(few, 20)}")
    table = Table(["class", "examples", "right", "taken for"], rows, "Confused most")
    return "".join(f"{visible(line)}\n" for line in lines) + (
        "\n" + render([table]) if rows else ""
    )
