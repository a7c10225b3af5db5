"""PCA, ICA and LDA, on sources that are known."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from kcat.core.moments import Moments
from kcat.features.dynamics import stack
from kcat.features.ica import CONTRASTS, fast_ica, pca_whitener
from kcat.features.lda import discriminants


def sources(rng, count=6000):
    """One peaked, one flat and one with two values."""
    columns = rng.laplace(size=count), rng.uniform(-1, 1, count), rng.choice([-1, 1], count)
    return np.column_stack(columns)


def unmixed(frames, rng, **options):
    moments = Moments.of(frames.astype(np.float32))
    white = (frames - moments.mean) @ pca_whitener(moments.covariance, 13, None)[0].T
    rotation = fast_ica(white.astype(np.float32), rng, **options)
    return white @ rotation.matrix.T, rotation


@pytest.mark.parametrize("contrast", CONTRASTS)
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("microphones", [3, 8], ids=["square", "rank-deficient"])
def test_ica_recovers_mixed_sources(contrast, symmetric, microphones):
    rng = np.random.default_rng(1)
    truth = sources(rng)
    mixed = truth @ rng.standard_normal((3, microphones)) + 5
    found, rotation = unmixed(mixed, rng, contrast=contrast, symmetric=symmetric)
    assert rotation.unsettled == 0
    np.testing.assert_allclose(np.cov(found.T), np.eye(3), atol=0.01)
    assert np.abs(np.corrcoef(truth.T, found.T)[:3, 3:]).max(axis=1).min() > 0.995


@pytest.mark.parametrize("contrast", CONTRASTS)
def test_ica_of_constant_frames_is_finite(contrast):
    found, _ = unmixed(np.full((50, 4), -23.0), np.random.default_rng(0), contrast=contrast)
    np.testing.assert_array_equal(found, np.zeros((50, 1)))


def test_ica_counts_components_that_did_not_converge():
    rng = np.random.default_rng(0)
    _, rotation = unmixed(sources(rng) @ rng.standard_normal((3, 3)), rng, rounds=1)
    assert (rotation.rounds, rotation.unsettled) == (1, 2)  # the last has no freedom


@pytest.mark.parametrize(
    ("dimensions", "share", "count", "kept"),
    [(2, None, 2, 0.8), (9, None, 4, 1), (1, 0.85, 3, 0.95), (1, 1.0, 4, 1)],
)
def test_pca_keeps_dimensions_or_a_share(dimensions, share, count, kept):
    covariance = np.diag([3.0, 10, 0, 1, 6])
    rows, found = pca_whitener(covariance, dimensions, share)
    assert found == pytest.approx(kept)
    np.testing.assert_allclose(rows @ covariance @ rows.T, np.eye(count), atol=1e-12)


def test_moments_add():
    rows = np.random.default_rng(0).normal(100, 2, (50, 3))
    total = Moments.of(rows[:1]) + Moments.of(rows[1:20]) + Moments.of(rows[20:])
    np.testing.assert_allclose(total.mean, rows.mean(axis=0))
    np.testing.assert_allclose(total.covariance, np.cov(rows.T, bias=True))


def test_stacking_repeats_the_edges():
    assert stack(np.array([[1.0], [2], [3]]), 3).tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3]]


def test_lda_equals_scikit_learn():
    rng = np.random.default_rng(0)
    counts = np.array([300, 500, 900])
    classes = np.arange(3).repeat(counts)
    frames = (rng.standard_normal((1700, 5)) + rng.standard_normal((3, 5))[classes]) * [
        1,
        9,
        2,
        1,
        5,
    ]
    means = np.array([frames[classes == at].mean(axis=0) for at in range(3)])
    rows, kept = discriminants(np.cov(frames.T, bias=True), means, counts, 1)
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(frames, classes)
    found = frames @ rows[0]
    assert abs(np.corrcoef(found, oracle.transform(frames)[:, 0])[0, 1]) > 0.999
    assert kept == pytest.approx(oracle.explained_variance_ratio_[0], abs=0.01)
    assert (found - (means @ rows[0])[classes]).var() == pytest.approx(1, abs=0.05)
