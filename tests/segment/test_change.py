import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from kcat.segment import change


def gaussians(rows):
    return stats.norm(rows.mean(axis=0), np.sqrt(rows.var(axis=0) + change._FLOOR))


def test_kl_distance_is_the_integral_of_the_thesis():
    rng = np.random.default_rng(0)
    rows = np.r_[rng.normal(0, 2, 20), rng.normal(3, 5, 20)]
    a, b = gaussians(rows[:20]), gaussians(rows[20:])
    exact, _ = quad(lambda x: (a.pdf(x) - b.pdf(x)) * (a.logpdf(x) - b.logpdf(x)) / 2, -60, 60)
    assert change.kl_distances(rows[:, None], 20) == pytest.approx([exact])


def test_bic_is_the_log_likelihood_ratio_less_the_penalty():
    # So wide that the variance floor does not count.
    rows = np.random.default_rng(0).normal(0, 1e4, (30, 2))

    def likelihood(part):
        return gaussians(part).logpdf(part).sum()

    ratios = [likelihood(rows[:i]) + likelihood(rows[i:]) - likelihood(rows) for i in range(5, 26)]
    expected = np.array(ratios) - 1.5 / 2 * 4 * np.log(30)
    assert change.bic_scores(rows, 5, 1.5) == pytest.approx(expected, abs=1e-4)


def test_bic_looks_at_a_bounded_window_however_long_nothing_changes(monkeypatch):
    seen, scores = [], change.bic_scores
    monkeypatch.setattr(change, "bic_scores", lambda r, *a: seen.append(len(r)) or scores(r, *a))
    rows = np.zeros((5000, 4))
    rows[4321:] = 10
    assert list(change.bic_changes(rows, 1)) == [4321]
    assert max(seen) <= 100
