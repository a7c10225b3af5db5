"""The event network: a local layer, its means over a few windows, a hidden layer, log-odds."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from kcat.core.arrays import Floats, Ints, product, rectified, sigmoid
from kcat.core.moments import soft_whitener
from kcat.core.progress import Advance

_THINNING = 4
"""The loss is taken at every so many steps, as neighbours teach much the same."""
_DECAY = 0.1
_DROP_INPUT, _DROP_HIDDEN = 0.3, 0.2


class Plan(NamedTuple):
    """The sizes of a network's layers, and how it is trained."""

    local: int = 128
    hidden: int = 256
    batch: int = 6
    """Sequences in each update."""
    rate: float = 2e-3


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        return product(rows, self.weights) + self.bias


@dataclass(frozen=True, eq=False)
class Network:
    windows: Ints
    mean: Floats
    """Of the input."""
    local: Layer
    hidden: Layer
    output: Layer

    def encode(self, features: Floats) -> Floats:
        """The code of each step on its own."""
        return rectified(self.local(features - self.mean))

    def decide(self, encoded: Floats, wanted: range | None = None) -> Floats:
        """Log-odds, shape (steps, classes), for all or some of the consecutive steps' codes."""
        wanted = wanted or range(len(encoded))
        pooling = _pooling(self._edges, len(encoded), wanted)
        return self.head((pooling @ encoded).reshape(len(wanted), -1))[1]

    @cached_property
    def _edges(self) -> tuple[int, ...]:
        return tuple(self.windows.ravel().tolist())

    def head(self, pooled: Floats, mask: Floats | None = None) -> tuple[Floats, Floats]:
        """The hidden layer's activations and the log-odds. `mask` is dropout's, in training."""
        active = rectified(self.hidden(pooled))
        if mask is not None:
            active *= mask
        return active, self.output(active)

    @property
    def parameters(self) -> list[Floats]:
        layers = self.local, self.hidden, self.output
        return [array for layer in layers for array in (layer.weights, layer.bias)]

    def gradients(
        self, rows: Floats, pooling: Floats, targets: Floats, mask: Floats
    ) -> list[Floats]:
        """The gradient of the mean cross-entropy, for each of `parameters`.

        `rows`, shape (sequences, steps, features), are less `mean`. `pooling_matrix` is for the
        steps that have `targets`; those and `mask` have a row for each such step of each sequence.
        """
        count, steps, width = rows.shape
        rows = rows.reshape(-1, width)
        encoded = rectified(self.local(rows))
        pooled = (pooling @ encoded.reshape(count, steps, -1)).reshape(len(targets), -1)
        active, logits = self.head(pooled, mask)
        d_output = (sigmoid(logits) - targets) / len(targets)
        d_hidden = d_output @ self.output.weights.T * (mask * (active > 0))
        d_pooled = (d_hidden @ self.hidden.weights.T).reshape(count, len(pooling), -1)
        d_local = (pooling.T @ d_pooled).reshape(encoded.shape) * (encoded > 0)
        pairs = (rows, d_local), (pooled, d_hidden), (active, d_output)
        return [array for given, d in pairs for array in (given.T @ d, d.sum(axis=0))]


def pooling_matrix(windows: Ints, steps: int, wanted: range) -> Floats:
    """Takes the mean in each window around each wanted step, shape (wanted × windows, steps).

    A window is cut short at either end of the steps.
    """
    offsets = np.arange(steps) - np.array(wanted)[:, None, None]
    inside = ((windows[:, :1] <= offsets) & (offsets <= windows[:, 1:])).reshape(-1, steps)
    return np.asarray(inside / inside.sum(axis=1, keepdims=True).clip(1), np.float32)


@lru_cache(128)
def _pooling(edges: tuple[int, ...], steps: int, wanted: range) -> Floats:
    return pooling_matrix(np.reshape(edges, (-1, 2)), steps, wanted)


def train_network(
    sequences: Floats,
    targets: Floats,
    windows: Ints,
    updates: int,
    rng: np.random.Generator,
    advance: Advance,
    plan: Plan,
) -> Network:
    """`sequences`, shape (count, steps, features), is overwritten. `targets` has classes last."""
    count, steps, width = sequences.shape
    sample = sequences[:300, ::3].reshape(-1, width)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-3)
    white = soft_whitener((sample - mean) / deviation, 3) / deviation[:, None]
    for start in range(0, count, 16):
        part = sequences[start : start + 16].reshape(-1, width)
        part[:] = (part - mean) @ white

    def layer(inputs: int, outputs: int, gain: float, bias: float) -> Layer:
        weights = rng.standard_normal((inputs, outputs), np.float32) * (gain / inputs**0.5)
        return Layer(weights, np.full(outputs, bias, np.float32))

    def dropout(shape: tuple[int, ...], share: float) -> Floats:
        return (rng.random(shape, np.float32) >= share) * np.float32(1 / (1 - share))

    local = layer(width, plan.local, 0.5, 0)
    hidden = layer(plan.local * len(windows), plan.hidden, 1, 0)
    output = layer(plan.hidden, targets.shape[2], 0.3, -3)
    network = Network(windows, np.zeros(width, np.float32), local, hidden, output)
    optimiser, rows = _AdamW(network.parameters), np.empty((plan.batch, steps, width), np.float32)
    poolings = [
        pooling_matrix(windows, steps, range(at, steps, _THINNING)) for at in range(_THINNING)
    ]

    for update in range(1, updates + 1):
        batch, phase = rng.integers(count, size=plan.batch), rng.integers(_THINNING)
        # One mask for a whole sequence: pooling would average away one for each step.
        masks = dropout((plan.batch, width), _DROP_INPUT)
        for row, at, kept in zip(rows, batch, masks, strict=True):
            np.multiply(sequences[at], kept, out=row)
        wanted = targets[batch, phase::_THINNING].reshape(-1, targets.shape[2])
        mask = dropout((len(wanted), plan.hidden), _DROP_HIDDEN)
        gradients = network.gradients(rows, poolings[phase], wanted, mask)
        schedule = min(update / 50, 1, 1.3 * (1 - (update - 1) / updates))
        optimiser.step(gradients, plan.rate * schedule)
        advance(1)
    return Network(windows, mean, Layer(white @ local.weights, local.bias), hidden, output)


class _AdamW:
    """Its moments are decaying sums, not means. With decays of 0.9 and 0.99, the scales cancel."""

    def __init__(self, parameters: list[Floats]) -> None:
        self._state = [(array, np.zeros_like(array), np.zeros_like(array)) for array in parameters]
        self._steps = 0

    def step(self, gradients: list[Floats], rate: float) -> None:
        self._steps += 1
        size = rate * (1 - 0.99**self._steps) ** 0.5
        for (parameter, mean, square), gradient in zip(self._state, gradients, strict=True):
            gradient += 1e-12  # keeps a dead unit's moments from turning denormal, and slow
            mean *= 0.9
            mean += gradient
            square *= 0.99
            square += np.square(gradient, out=gradient)
            if parameter.ndim > 1:
                parameter *= 1 - rate * _DECAY
            change = np.sqrt(square, out=gradient)
            change += 1e-7
            np.divide(mean, change, out=change)
            change *= size
            parameter -= change
