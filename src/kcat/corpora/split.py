"""Seeded splits that are stratified by class and never separate a group."""

from collections import Counter
from collections.abc import Sequence, Set

import numpy as np

from kcat.core.corpus import OTHERS, UNSURE, Corpus, Recording
from kcat.core.errors import KcatError


def assign_folds(corpus: Corpus, k: int, *, seed: int) -> dict[str, int]:
    """The fold, from 0, of each recording. No fold is empty."""
    units = inseparable(corpus)
    if not 2 <= k <= len(units):
        raise KcatError(
            f"{corpus.origin}: cannot make {k} folds of {len(units)} independent recordings or "
            "groups: a split has at least 2 folds, and each needs one"
        )
    return _deal(units, [1 / k] * k, seed)


def hold_out(corpus: Corpus, share: float, *, seed: int) -> set[str]:
    """The names of recordings that hold about `share` of every class."""
    parts = _deal(inseparable(corpus), [1 - share, share], seed)
    return {name for name, part in parts.items() if part}


def trainable(corpus: Corpus, tested: Set[str]) -> set[str]:
    """`tested`, less the smallest group of each class that would have nothing left to train on."""
    kept = set(tested)
    trained = {span.label for span in corpus.spans if span.name not in kept} | {None, UNSURE}
    if trained.issuperset(corpus.labels):
        return kept
    for unit in sorted(inseparable(corpus), key=len):
        labels = {span.label for recording in unit for span in recording.spans}
        if not labels <= trained:
            trained |= labels
            kept -= {recording.name for recording in unit}
    return kept


def inseparable(corpus: Corpus) -> list[list[Recording]]:
    """The recordings of each group."""
    units: dict[str, list[Recording]] = {}
    for recording in corpus.recordings:
        units.setdefault(recording.group, []).append(recording)
    return list(units.values())


def _deal(
    units: Sequence[Sequence[Recording]], shares: Sequence[float], seed: int
) -> dict[str, int]:
    """The part, from 0, of each recording, so that each part has its share of every class.

    Units go largest first, each to the part where its classes are furthest below their share.
    For units of one clip, this is Sainte-Laguë's way to share out seats.
    """
    counts = [Counter(s.label or OTHERS for r in unit for s in r.spans) for unit in units]
    totals = Counter(label for count in counts for label in count.elements())
    held = {label: [0] * len(shares) for label in totals}
    sizes = [0] * len(shares)

    def crowding(count: Counter[str], part: int) -> tuple[float, float]:
        by_class = sum(n * (held[c][part] + n / 2) / totals[c] ** 2 for c, n in count.items())
        return by_class / shares[part], sizes[part] / shares[part]

    shuffled = np.random.default_rng(seed).permutation(len(units)).tolist()
    parts: dict[str, int] = {}
    for at in sorted(shuffled, key=lambda at: -counts[at].total()):
        _, part = min((crowding(counts[at], part), part) for part in range(len(shares)))
        for label, n in counts[at].items():
            held[label][part] += n
            sizes[part] += n
        parts |= {recording.name: part for recording in units[at]}
    return parts


def leaking_groups(corpus: Corpus) -> dict[str, list[str]]:
    """The folds of each group that is in more than one."""
    folds: dict[str, set[str]] = {}
    for span in corpus.spans:
        if span.group is not None and span.fold is not None:
            folds.setdefault(span.group, set()).add(span.fold)
    return {group: sorted(spanned) for group, spanned in sorted(folds.items()) if len(spanned) > 1}
