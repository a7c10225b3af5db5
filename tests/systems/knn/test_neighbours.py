import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from kcat.systems.knn.neighbours import neighbours, summarise


@pytest.mark.parametrize("count", [1, 5, 80])
def test_neighbours_equal_scikit_learn(count):
    queries, points = np.split(np.random.default_rng(0).standard_normal((90, 4)), [30])
    distances, indices = NearestNeighbors().fit(points).kneighbors(queries, min(count, 60))
    found, squares = neighbours(queries, points, count)
    np.testing.assert_array_equal(np.sort(found), np.sort(indices))
    np.testing.assert_allclose(np.sort(squares), distances**2)


def test_windows_give_mean_and_deviation():
    frames = np.array([[1], [3], [10], [20], [7]], np.float32)
    assert summarise(frames, 2).tolist() == [[2, 1], [15, 5], [7, 0]]
