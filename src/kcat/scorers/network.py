"""The event network: a local layer, its means over a few windows, a hidden layer, log-odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcat.core.arrays import Floats, Ints, sigmoid
from kcat.core.moments import soft_whitener
from kcat.core.progress import Advance

_LOCAL, _HIDDEN = 128, 256
_BATCH = 6
"""Scenes in each update."""
_THINNING = 4
"""The loss is taken at every so many steps, as neighbours teach much the same."""
_RATE, _DECAY = 2e-3, 0.1
_DROP_INPUT, _DROP_HIDDEN = 0.3, 0.2


def windows_for(step: int) -> Ints:
    """The first and last step of each window, from now. They look at least 80 ms ahead."""
    ahead = max(2, 8 // step)
    return np.array([(0, 0), (-2, 2), (1, ahead), (-5, -1), (-12, ahead)])


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Network:
    windows: Ints
    mean: Floats
    """Of the input."""
    local: Layer
    hidden: Layer
    output: Layer

    def encode(self, features: Floats) -> Floats:
        """Each step on its own."""
        return np.asarray(np.maximum(self.local(features - self.mean), 0))

    def decide(self, encoded: Floats) -> Floats:
        """Log-odds, shape (steps, classes). A window is cut short at either end."""
        sums = np.cumsum(np.pad(encoded, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
        now = np.arange(len(encoded))[:, None]
        first, last = ((now + edge).clip(0, len(encoded)) for edge in self._edges)
        means = (sums[last] - sums[first]) / np.maximum(last - first, 1)[..., None]
        pooled = means.astype(np.float32).reshape(len(encoded), -1)
        return self.output(np.maximum(self.hidden(pooled), 0))

    @cached_property
    def _edges(self) -> tuple[Ints, Ints]:
        return self.windows[:, 0], self.windows[:, 1] + 1


def train_network(
    scenes: Floats,
    targets: Floats,
    windows: Ints,
    updates: int,
    rng: np.random.Generator,
    advance: Advance,
) -> Network:
    """`scenes`, shape (scenes, steps, features), is overwritten. `targets` has classes last."""
    count, steps, width = scenes.shape
    sample = scenes[:300].reshape(-1, width)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-3)
    white = soft_whitener((sample - mean) / deviation, 3) / deviation[:, None]
    for scene in scenes:
        scene[:] = (scene - mean) @ white

    def layer(inputs: int, outputs: int, gain: float, bias: float) -> Layer:
        weights = rng.standard_normal((inputs, outputs), np.float32) * (gain / inputs**0.5)
        return Layer(weights, np.full(outputs, bias, np.float32))

    def dropout(shape: tuple[int, ...], share: float) -> Floats:
        return (rng.random(shape, np.float32) >= share) * np.float32(1 / (1 - share))

    local = layer(width, _LOCAL, 0.5, 0)
    hidden = layer(_LOCAL * len(windows), _HIDDEN, 1, 0)
    output = layer(_HIDDEN, targets.shape[2], 0.3, -3)
    optimiser = _AdamW([own for each in (local, hidden, output) for own in vars(each).values()])
    lags = np.arange(steps) - np.arange(steps)[:, None, None]
    inside = (windows[:, :1] <= lags) & (lags <= windows[:, 1:])
    pools = (inside / inside.sum(axis=2, keepdims=True).clip(1)).astype(np.float32)

    for update in range(1, updates + 1):
        batch, phase = rng.integers(count, size=_BATCH), rng.integers(_THINNING)
        pool = pools[phase::_THINNING].reshape(-1, steps)
        # One mask for a whole scene: pooling would average away one for each step.
        rows = (scenes[batch] * dropout((_BATCH, 1, width), _DROP_INPUT)).reshape(-1, width)
        encoded = np.maximum(local(rows), 0)
        pooled = (pool @ encoded.reshape(_BATCH, steps, _LOCAL)).reshape(-1, len(hidden.weights))
        active = hidden(pooled)
        gate = dropout(active.shape, _DROP_HIDDEN) * (active > 0)
        active *= gate

        wanted = targets[batch, phase::_THINNING].reshape(len(active), -1)
        d_output = (sigmoid(output(active)) - wanted) / len(active)
        d_hidden = d_output @ output.weights.T * gate
        d_pooled = (d_hidden @ hidden.weights.T).reshape(_BATCH, -1, _LOCAL)
        d_local = (pool.T @ d_pooled).reshape(encoded.shape) * (encoded > 0)
        pairs = (rows, d_local), (pooled, d_hidden), (active, d_output)
        gradients = [own for given, d in pairs for own in (given.T @ d, d.sum(axis=0))]
        optimiser.step(gradients, _RATE * min(update / 50, 1, 1.3 * (1 - (update - 1) / updates)))
        advance(1)
    return Network(windows, mean, Layer(white @ local.weights, local.bias), hidden, output)


class _AdamW:
    def __init__(self, parameters: list[Floats]) -> None:
        self._state = [(own, np.zeros_like(own), np.zeros_like(own)) for own in parameters]
        self._steps = 0

    def step(self, gradients: list[Floats], rate: float) -> None:
        self._steps += 1
        size = rate * (1 - 0.99**self._steps) ** 0.5
        for (parameter, mean, square), gradient in zip(self._state, gradients, strict=True):
            gradient += 1e-12  # keeps a dead unit's moments from turning denormal, and slow
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            if parameter.ndim > 1:
                parameter *= 1 - rate * _DECAY
            parameter -= size * mean / (np.sqrt(square) + 1e-8)
