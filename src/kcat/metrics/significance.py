"""Two-sided tests of whether two systems differ on the same data."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kcat.core.arrays import Bools, Floats, Ints

EXACT_UNITS = 18
"""Up to this many differing units, `swap_test` tries every swap."""

_BLOCK = 2**20


def mcnemar(first: Bools, second: Bools) -> float:
    """The exact p-value, from which clips each system got right (Kraft, equation 4.4)."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    ways = tail = 1
    for count in range(min(wins, losses)):
        ways = ways * (wins + losses - count) // (count + 1)
        tail += ways
    return min(1.0, 2 * tail / (1 << (wins + losses)))


def group_test(first: Bools, second: Bools, groups: Ints) -> float:
    """The exact p-value of the difference in accuracy, if only whole groups may change sides."""
    leads = (np.bincount(groups, first) - np.bincount(groups, second)).astype(np.int64)
    sizes = abs(leads[leads != 0])
    # chance[k]: that the groups which fall to one side hold a lead of k clips between them.
    chance = np.zeros((sizes.sum() - abs(leads.sum())) // 2 + 1)
    chance[0] = 1.0
    for size in sizes:
        chance[size:] += chance[:-size]
        chance *= 0.5
    return min(1.0, 2 * float(chance.sum()))


def swap_test(
    first: Floats,
    second: Floats,
    measure: Callable[[Floats], Floats],
    *,
    seed: int = 0,
    resamples: int = 9_999,
) -> float:
    """The p-value of the difference in a measure of summed counts, each shape (units, counts).

    It is the share of the ways to swap units between the systems that leave them as far apart.
    """
    ours, theirs = first.sum(axis=0), second.sum(axis=0)
    changes = (second - first)[(second != first).any(axis=1)]
    exact = len(changes) <= EXACT_UNITS
    observed = abs(measure(ours) - measure(theirs)) - 1e-9  # ties must survive rounding
    extreme = total = 0 if exact else 1  # a sample includes what was observed
    for swaps in _all_swaps(len(changes)) if exact else _some_swaps(len(changes), resamples, seed):
        moved = swaps.astype(float) @ changes
        extreme += int((abs(measure(ours + moved) - measure(theirs - moved)) >= observed).sum())
        total += len(swaps)
    return extreme / total


def _all_swaps(units: int) -> Iterator[Ints]:
    for codes in np.array_split(np.arange(2**units), 1 + units * 2**units // _BLOCK):
        yield codes[:, None] >> np.arange(units) & 1


def _some_swaps(units: int, count: int, seed: int) -> Iterator[Ints]:
    rng, rows = np.random.default_rng(seed), max(1, _BLOCK // units)
    for start in range(0, count, rows):
        yield rng.integers(2, size=(min(rows, count - start), units), dtype=bool).view(np.uint8)


def _holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in stepped[np.argsort(order)]]


CORRECTIONS: dict[str, Callable[[Sequence[float]], list[float]]] = {
    "none": list,
    "holm": _holm,
    "bonferroni": lambda p_values: [min(1.0, p * len(p_values)) for p in p_values],
}
"""From the p-values of many comparisons to ones that hold for all of them together."""
