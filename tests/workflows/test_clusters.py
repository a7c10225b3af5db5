import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from kcat.segment.summary import summary
from kcat.workflows import clusters
from kcat.workflows.clusters import Choice, cluster, silhouette

CHOICE = Choice(range(2, 9), distinct=0.15, slack=0.17)


def blobs(*sizes):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    points = rng.normal(0, 8, (len(sizes), 30))[truth] + rng.normal(size=(len(truth), 30))
    return points.astype(np.float32), truth


def test_silhouette_equals_scikit_learns():
    points, _ = blobs(20, 20)
    members = np.r_[np.arange(39) // 13, 3]  # the last is alone
    expected = silhouette_score(points, members)
    assert silhouette(cdist(points, points), members) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sizes", [(1,), (3,), (60,), (30, 20), (50, 40, 30, 20, 10)])
def test_the_number_comes_from_the_data_and_the_largest_is_first(sizes):
    points, truth = blobs(*sizes)
    assert cluster(points, CHOICE, np.random.default_rng(0)).members.tolist() == truth.tolist()


def test_no_cluster_is_too_small_and_none_is_empty():
    points, _ = blobs(30, 20, 2)
    assert sorted(cluster(points, 3, np.random.default_rng(0)).sizes) == [2, 20, 30]
    assert min(cluster(points, 3, np.random.default_rng(0), least=5).sizes) >= 5
    assert cluster(np.ones((9, 4), np.float32), 3, np.random.default_rng(0)).sizes == [9]
    assert cluster(np.ones((9, 4), np.float32), CHOICE, np.random.default_rng(0)).sizes == [9]


def test_the_typical_members_are_nearest_to_the_centre():
    points = np.array([[0], [4], [5], [100], [101]], np.float32)
    assert cluster(points, 2, np.random.default_rng(0)).typical(0, 2) == [1, 2]


def test_many_sounds_are_clustered_through_a_sample(monkeypatch):
    seen, kmeans = set(), clusters.kmeans
    monkeypatch.setattr(clusters, "kmeans", lambda p, *a: seen.add(len(p)) or kmeans(p, *a))
    points, truth = blobs(50_000, 30_000, 20_000)
    assert (cluster(points, CHOICE, np.random.default_rng(0)).members == truth).all()
    assert seen == {2000}


def test_a_summary_ignores_level_and_digital_silence():
    frames = np.random.default_rng(0).normal(-10, 1, (50, 20)).astype(np.float32)
    padded = np.pad(frames - 5, ((30, 30), (0, 0)), constant_values=-36.8)
    assert summary(padded) == pytest.approx(summary(frames), abs=1e-3)
    assert not summary(padded[:30]).any()
