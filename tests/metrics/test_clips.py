from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import accuracy_score, precision_score, recall_score

from kcat.metrics.clips import ClipCounts, accuracy_interval


def test_measures_equal_scikit_learns_over_the_references_classes():
    rng = np.random.default_rng(0)
    truth = rng.choice(list("aaabbcd"), 200).tolist()
    found = rng.choice(list("abce"), 200).tolist()
    macro = {"labels": list("abcd"), "average": "macro", "zero_division": 0}
    assert ClipCounts(Counter(zip(truth, found, strict=True))).measures == pytest.approx(
        {
            "ERR": 1 - recall_score(truth, found, **macro),
            "PREC": precision_score(truth, found, **macro),
            "ACC": accuracy_score(truth, found),
        }
    )


@pytest.mark.parametrize("size", [1, 10])
def test_the_interval_is_binomial_in_the_units_not_the_clips(size):
    correct, units = np.arange(400 * size) < 280 * size, np.arange(400).repeat(size)
    expected = np.array(binom.interval(0.95, 400, 0.7)) / 400
    assert accuracy_interval(correct, units) == pytest.approx(expected, abs=0.003)


def test_one_unit_gives_no_interval():
    assert accuracy_interval(np.array([True, False]), np.array([0, 0])) is None
