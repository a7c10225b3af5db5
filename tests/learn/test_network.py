import numpy as np
import pytest

from kcat.learn.network import Layer, Network, Plan, pooling_matrix, train_network

WINDOWS = np.array([(0, 0), (1, 2), (-2, 2), (-5, -1), (-12, 2)])


def test_it_learns_what_only_context_can_tell():
    """One class is a pulse just ahead, and the other one a little while ago."""
    rng = np.random.default_rng(0)

    def draw(count):
        pulses = rng.random((count, 60)) < 0.08
        sequences = 0.1 * rng.standard_normal((count, 60, 24)) + 3 * pulses[..., None]

        def near(lags):
            padded = np.pad(pulses, ((0, 0), (5, 5)))
            return np.any([padded[:, 5 + lag :][:, :60] for lag in lags], axis=0)

        targets = np.stack([near([1, 2]), near(range(-5, 0))], axis=2)
        return sequences.astype(np.float32), targets.astype(np.float32)

    network = train_network(*draw(200), WINDOWS, 400, rng, lambda amount: None, Plan())
    sequences, targets = draw(20)
    found = np.array([network.decide(network.encode(rows)) > 0 for rows in sequences])
    assert (found == targets).mean() > 0.97


def test_the_gradients_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    shapes = (5, 4), (4 * len(WINDOWS), 6), (6, 2)
    layers = [Layer(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in shapes]
    network = Network(WINDOWS, rng.normal(size=5), *layers)
    rows, targets = rng.normal(size=(3, 9, 5)), rng.random((27, 2))
    mask, pooling = 2.0 * (rng.random((27, 6)) < 0.5), pooling_matrix(WINDOWS, 9, range(9))

    def loss():
        logits = network.head((pooling @ network.encode(rows)).reshape(27, -1), mask)[1]
        return (np.logaddexp(0, logits) - targets * logits).sum() / 27

    gradients = network.gradients(rows - network.mean, pooling, targets, mask)
    for parameter, gradient in zip(network.parameters, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            above = loss()
            parameter[index] -= 2e-6
            assert (above - loss()) / 2e-6 == pytest.approx(gradient[index], abs=1e-5)
            parameter[index] += 1e-6
