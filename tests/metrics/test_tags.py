import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from kcat.metrics.tags import TagCounts, average_precision


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_average_precision_equals_scikit_learns(decimals):
    rng = np.random.default_rng(decimals)
    present = rng.random((60, 5)) < [0.1, 0.2, 0.5, 0.9, 1]
    scores = (rng.random(present.shape) + 0.3 * present).round(decimals)
    expected = average_precision_score(present, scores, average=None)
    assert list(map(average_precision, present.T, scores.T)) == pytest.approx(expected)


def test_precision_recall_and_f1_equal_scikit_learns():
    rng, labels = np.random.default_rng(0), np.array([*"abcd"])
    truth, found = rng.random((2, 80, 4)) < [[[0.5, 0.2, 0.2, 0]], [[0.5, 0.3, 0, 0.2]]]
    sides = ([labels[row].tolist() or ["others"] for row in side] for side in (truth, found))
    measures = TagCounts.of(*sides).measures
    for average, columns in ("micro", [0, 1, 2, 3]), ("macro", [0, 1, 2]):
        expected = precision_recall_fscore_support(
            truth, found, labels=columns, average=average, zero_division=0
        )
        ours = [measures[f"{average.upper()}_{name}"] for name in ("PREC", "RECALL", "F1")]
        assert ours == pytest.approx(expected[:3])
