"""Acoustic variants found from the data: the clusters within each class."""

import logging
from dataclasses import replace
from itertools import count
from pathlib import Path

from kcat.core import limits
from kcat.core.corpus import OTHERS, UNSURE, Corpus, merge_overlaps
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError, some
from kcat.corpora.folder import require_apart, require_replaceable, rewriting
from kcat.data.examples import seeded
from kcat.data.source import FeatureSource
from kcat.io.tables import write_dictionary, write_labels
from kcat.workflows.clusters import Choice, cluster, summaries

log = logging.getLogger(__name__)

_NO_EXAMPLE = (None, OTHERS, UNSURE)
_CHOICE = Choice((2, 3, 4), distinct=0.3)
"""Rather too few: each variant is one more model, and has fewer examples to learn from."""


def split_classes(
    source: FeatureSource, *, variants: int | None, least: int, seed: int
) -> tuple[Corpus, Dictionary]:
    """An archived source's corpus, labelled with variants of at least `least` examples each.

    A class that stays whole keeps its name, and so does the background.
    """
    # Training makes one example of a class's overlapping spans, but not of two variants'.
    corpus = merge_overlaps(source.corpus)
    examples = corpus.with_spans(span for span in corpus.spans if span.label not in _NO_EXAMPLE)
    points, spans = summaries(source.only(examples)), list(examples.spans)
    rows: dict[str, list[int]] = {label: [] for label in examples.labels}
    for row, span in enumerate(spans):
        rows[span.label or ""].append(row)

    taken = {label.casefold() for label in corpus.labels}
    label_of = {OTHERS: OTHERS} if OTHERS in corpus.labels else {}
    short = []
    for label, indices in rows.items():
        found = cluster(points[indices], variants or _CHOICE, seeded(seed, label), least=least)
        free = (name for n in count(1) if (name := f"{label}-{n}").casefold() not in taken)
        names = [next(free) for _ in found.sizes] if len(found.sizes) > 1 else [label]
        label_of |= dict.fromkeys(names, label)
        for row, member in zip(indices, found.members, strict=True):
            spans[row] = replace(spans[row], label=names[member])
        if variants and len(names) < variants:
            short.append(label)
    if short:
        log.warning("too few distinct examples for %d variants of %s", variants, some(short))
    limits.check("the number of variants", len(label_of), limits.CLASSES)
    ordered = tuple(sorted(label_of))
    dictionary = Dictionary(ordered, tuple(map(label_of.__getitem__, ordered)), (0,) * len(ordered))
    rest = (span for span in corpus.spans if span.label in _NO_EXAMPLE)
    return corpus.with_spans([*spans, *rest]), dictionary


def require_folder(folder: Path, source: Path) -> None:
    """Refuse a folder that cannot take the tables, before they are worked out."""
    require_apart(folder, source)
    require_replaceable(folder, "variants", ["train.tsv", "dict.tsv"])


def write_variants(folder: Path, corpus: Corpus, dictionary: Dictionary) -> None:
    """Both tables, or neither."""
    with rewriting(folder, "variants") as staging:
        write_labels(staging / "train.tsv", corpus, read_at=folder / "train.tsv")
        write_dictionary(staging / "dict.tsv", dictionary)


def require_classes(corpus: Corpus) -> None:
    corpus.require_labels()
    if not set(corpus.labels) - {OTHERS}:
        raise KcatError(f"{corpus.origin}: it has no example of any class but '{OTHERS}'")
