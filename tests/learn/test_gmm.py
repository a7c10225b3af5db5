from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from kcat.learn.gmm import Mixtures, expand, variance_floor
from kcat.learn.kmeans import kmeans

CENTRES = np.array([[0, 0, 0], [3, 1, -2], [-2, 4, 1]])


def blobs(rng, spread=1.0):
    members = rng.integers(3, size=900)
    return (CENTRES[members] + rng.normal(0, spread, (900, 3))).astype(np.float32), members


def mixture(rng, size):
    weights, means = rng.dirichlet(np.full(size, 5)), rng.normal(0, 2, (size, 3))
    return Mixtures(np.array([0, size]), weights, means, rng.uniform(1, 3, (size, 3)))


@pytest.mark.filterwarnings("ignore:Best performing initialization")
def test_em_equals_scikit_learn():
    rng = np.random.default_rng(0)
    frames, gmm = blobs(rng)[0], replace(mixture(rng, 3), means=CENTRES + rng.normal(size=(3, 3)))
    start = {"weights_init": gmm.weights, "means_init": gmm.means}
    oracle = GaussianMixture(
        3, covariance_type="diag", tol=0, reg_covar=0, max_iter=8, init_params="random", **start
    )
    oracle.set_params(precisions_init=1 / gmm.variances).fit(frames.astype(float))
    for _ in range(8):
        statistics = gmm.accumulate(expand(frames))
        gmm = gmm.update(statistics, np.zeros(3))
    np.testing.assert_allclose(gmm.weights, oracle.weights_, atol=1e-4)
    np.testing.assert_allclose(gmm.means, oracle.means_, atol=1e-3)
    np.testing.assert_allclose(gmm.variances, oracle.covariances_, atol=1e-3)
    assert statistics.log_likelihood / 900 == pytest.approx(oracle.lower_bound_, abs=1e-4)


def test_states_of_unequal_sizes_score_as_scipy_does():
    rng = np.random.default_rng(1)
    frames, states = blobs(rng)[0], [mixture(rng, size) for size in (2, 1, 5, 2)]
    expected = [
        logsumexp(norm.logpdf(frames[:, None], s.means, s.variances**0.5).sum(2), 1, s.weights)
        for s in states
    ]
    found = Mixtures.join(states).score(expand(frames))
    np.testing.assert_allclose(found, np.transpose(expected), atol=1e-4)


def test_statistics_add():
    rng = np.random.default_rng(2)
    frames, gmm = expand(blobs(rng)[0]), mixture(rng, 4)
    parts, both = gmm.accumulate(frames[:99]) + gmm.accumulate(frames[99:]), gmm.accumulate(frames)
    np.testing.assert_allclose(parts.sums, both.sums, atol=0.01)
    assert parts.log_likelihood == pytest.approx(both.log_likelihood)


def test_a_state_with_no_frames_stays_and_a_constant_one_meets_the_floor():
    rng = np.random.default_rng(3)
    gmm, frames = Mixtures.join([mixture(rng, 1), mixture(rng, 2)]), np.ones((20, 3), np.float32)
    updated = gmm.update(gmm.accumulate(expand(frames), np.zeros(20, int)), np.full(3, 0.1))
    np.testing.assert_allclose(updated.variances, [[0.1] * 3, *gmm.variances[1:]])
    np.testing.assert_allclose(updated.means, [[1] * 3, *gmm.means[1:]])
    np.testing.assert_allclose(updated.weights, [1, 0.5, 0.5])


def test_the_floor_is_a_share_of_the_variance_and_never_zero():
    floor = variance_floor(np.array([[-2, 0, 7], [2, 0, 7]], np.float32), 0.1)
    assert floor[0] == pytest.approx(0.4)
    assert (floor > 0).all()


def test_kmeans_finds_clusters_that_lie_apart():
    rng = np.random.default_rng(4)
    frames, members = blobs(rng, 0.1)
    assert len(set(zip(kmeans(frames, 3, rng), members, strict=True))) == 3


def test_kmeans_makes_no_more_clusters_than_there_are_distinct_points():
    members = kmeans(np.array([[1.0], [5], [1], [5]]), 15, np.random.default_rng(0))
    assert members.tolist() in ([0, 1, 0, 1], [1, 0, 1, 0])
