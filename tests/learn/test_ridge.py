import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from kcat.learn.ridge import Embedding, Ridge


def test_scores_and_held_out_scores_are_those_of_refitting():
    rng = np.random.default_rng(0)
    truth, groups = np.arange(60) % 3, rng.integers(8, size=60)
    rows = (rng.standard_normal((60, 30)) + truth[:, None]).astype(np.float32)
    targets = np.eye(3)[truth] - 1 / 3
    embedding = Embedding.fit(rows, [[10, 10], [10]], [0.6, 0.4], rng)
    ridge, held_out = Ridge.fit(embedding, rows, targets, groups)

    kernel = rbf_kernel(ridge.centres.astype(float), gamma=0.7) + 1

    def oracle(trained, tested):
        fitted = KernelRidge(0.05, kernel="precomputed").fit(
            kernel[trained][:, trained], targets[trained]
        )
        return fitted.predict(kernel[tested][:, trained])

    np.testing.assert_allclose(ridge.score(rows), oracle(groups >= 0, groups >= 0), atol=5e-3)
    for group in range(8):
        inside = groups == group
        np.testing.assert_allclose(held_out[inside], oracle(~inside, inside), atol=1e-6)
