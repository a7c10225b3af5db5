import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from kcat.metrics import significance
from kcat.metrics.significance import CORRECTIONS, group_test, mcnemar, swap_test


def share(counts):
    return counts[..., 0] / counts[..., 1]


def scipy_swaps(first, second):
    """The exact p-value of the difference in `share`, with the units as scipy's observations."""
    both, count = np.concatenate([first, second]), len(first)
    return permutation_test(
        (np.arange(count), count + np.arange(count)),
        lambda a, b: share(both[a].sum(axis=0)) - share(both[b].sum(axis=0)),
        permutation_type="samples",
    ).pvalue


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (5, 5), (9, 2), (0, 40), (1300, 1450)])
def test_mcnemar_equals_scipy(wins, losses):
    first = np.repeat([True, False, True, False], [wins, losses, 7, 3])
    second = np.repeat([False, True, True, False], [wins, losses, 7, 3])
    expected = pytest.approx(binomtest(wins, wins + losses).pvalue, rel=1e-9, abs=0)
    assert mcnemar(first, second) == expected
    assert group_test(first, second, np.arange(len(first))) == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_group_test_equals_scipy(seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(9).repeat(rng.integers(1, 9, 9))
    first, second = rng.random((2, len(groups))) < [[0.8], [0.5]]
    counts = [np.c_[np.bincount(groups, hits), np.bincount(groups)] for hits in (first, second)]
    assert group_test(first, second, groups) == pytest.approx(scipy_swaps(*counts))


def test_swaps_equal_scipy_and_a_sample_of_them_comes_close(monkeypatch):
    first, second = np.random.default_rng(1).random((2, 9, 2)) + np.array([[[0.2, 1]], [[0, 1]]])
    exact = scipy_swaps(first, second)
    assert swap_test(first, second, share) == pytest.approx(exact)
    monkeypatch.setattr(significance, "EXACT_UNITS", 3)
    assert swap_test(first, second, share) == pytest.approx(exact, abs=0.015)


def test_a_system_does_not_differ_from_itself():
    correct, counts = np.array([True, False]), np.ones((30, 2))
    assert mcnemar(correct, correct) == group_test(correct, correct, np.arange(2)) == 1
    assert swap_test(counts, counts, share) == 1


def test_corrections():
    p_values = [0.04, 0.01, 0.03, 0.5]
    assert CORRECTIONS["holm"](p_values) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert CORRECTIONS["bonferroni"](p_values) == pytest.approx([0.16, 0.04, 0.12, 1])
