import numpy as np

from kcat.scorers.network import train_network, windows_for


def test_it_learns_what_only_context_can_tell():
    """One class is a pulse just ahead, and the other one a little while ago."""
    rng = np.random.default_rng(0)

    def draw(count):
        pulses = rng.random((count, 60)) < 0.08
        scenes = 0.1 * rng.standard_normal((count, 60, 24)) + 3 * pulses[..., None]

        def near(lags):
            padded = np.pad(pulses, ((0, 0), (5, 5)))
            return np.any([padded[:, 5 + lag :][:, :60] for lag in lags], axis=0)

        targets = np.stack([near([1, 2]), near(range(-5, 0))], axis=2)
        return scenes.astype(np.float32), targets.astype(np.float32)

    network = train_network(*draw(200), windows_for(16), 400, rng, lambda amount: None)
    scenes, targets = draw(20)
    found = np.array([network.decide(network.encode(scene)) > 0 for scene in scenes])
    assert (found == targets).mean() > 0.97
