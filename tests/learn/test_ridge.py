import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from kcat.learn import ridge
from kcat.learn.ridge import Embedding, RidgeFit, fit_through_centres

GAMMA, RIDGE = 0.1, 0.05


def draw(rng, count):
    truth = np.arange(count) % 3
    rows = (rng.standard_normal((count, 6)) + truth[:, None]).astype(np.float32)
    return rows, np.eye(3)[truth]


def oracle(rows, targets, asked, bias):
    fitted = KernelRidge(RIDGE, kernel="precomputed")
    fitted.fit(rbf_kernel(rows.astype(float), gamma=GAMMA) + bias, targets)
    return fitted.predict(rbf_kernel(asked, rows, gamma=GAMMA) + bias)


@pytest.mark.parametrize("bias", [0.0, 1.0])
def test_scores_and_held_out_scores_are_those_of_refitting(bias, monkeypatch):
    """The rows that are asked about are new, span several blocks, and include an unknown group."""
    monkeypatch.setattr(ridge, "_BLOCK", 16)
    rng = np.random.default_rng(0)
    (rows, targets), (asked, _) = draw(rng, 60), draw(rng, 45)
    trained_groups, groups = rng.integers(-3, 5, 60), np.arange(45) % 9 - 3
    fit = RidgeFit(rows, targets, gamma=GAMMA, ridge=RIDGE, bias=bias)
    held_out = fit.held_out(asked, groups, trained_groups)
    for group in np.unique(groups):
        kept, inside = trained_groups != group, groups == group
        expected = oracle(rows[kept], targets[kept], asked[inside], bias)
        np.testing.assert_allclose(held_out[inside], expected, atol=1e-3)
    np.testing.assert_allclose(
        fit.ridge.score(asked), oracle(rows, targets, asked, bias), atol=1e-3
    )


def test_a_row_that_is_like_no_other_scores_nothing():
    rows, targets = draw(np.random.default_rng(0), 60)
    fitted = RidgeFit(rows, targets, gamma=GAMMA, ridge=RIDGE).ridge
    assert np.abs(fitted.score(rows + 20)).max() < 1e-3


def test_small_integers_do_not_overflow():
    rows = np.random.default_rng(0).integers(-127, 128, (30, 50)).astype(np.int8)
    fitted = RidgeFit(rows, np.eye(30), gamma=1e-5, ridge=1e-3).ridge
    assert fitted.centres.dtype == np.int8
    np.testing.assert_allclose(fitted.score(rows), np.eye(30), atol=0.01)


def test_each_family_has_its_share_of_a_distance_whatever_its_size_and_units():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 1, (200, 30)).astype(np.float32) * np.repeat([100, 1, 0.1], [20, 6, 4])
    embedding = Embedding.fit(rows, [[20, 6], [4]], [0.6, 0.4], 30, rng)
    shares = [pdist(p, "sqeuclidean").mean() for p in np.split(embedding.scale(rows), [26], axis=1)]
    assert shares == pytest.approx([0.6, 0.4], rel=0.2)


def test_an_embedding_keeps_the_distances_of_rows_of_a_low_rank():
    rng = np.random.default_rng(0)
    rows = (rng.uniform(-1, 1, (100, 3)) @ rng.standard_normal((3, 60))).astype(np.float32)
    embedding = Embedding.fit(rows, [[60]], [1.0], 10, rng)
    assert embedding(rows).shape == (100, 10)
    np.testing.assert_allclose(pdist(embedding(rows)), pdist(embedding.scale(rows)), atol=0.05)


def test_through_all_of_its_rows_as_centres_the_regression_is_the_exact_one():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(60, 4)).astype(np.float32), rng.normal(size=(60, 2))
    kernel, folds = {"gamma": 0.5, "ridge": 0.1, "bias": 1.0}, np.arange(60) % 3
    ridge, held_out = fit_through_centres(rows, rows, targets, folds, **kernel)
    exact = RidgeFit(rows, targets, **kernel)
    np.testing.assert_allclose(ridge.score(rows), exact.ridge.score(rows), atol=0.02)
    np.testing.assert_allclose(held_out, exact.held_out(rows, folds, folds), atol=0.05)
