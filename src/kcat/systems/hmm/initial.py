"""One variant's first states and Gaussians (Kraft, section 3.2.2)."""

import math
from collections.abc import Sequence

import numpy as np

from kcat.core import limits
from kcat.core.arrays import Floats, Ints
from kcat.data.example import FrameRange, spread
from kcat.data.examples import Examples
from kcat.learn.gmm import Mixtures, expand
from kcat.learn.kmeans import kmeans
from kcat.systems.hmm.model import Hmm
from kcat.systems.hmm.settings import BIC
from kcat.systems.hmm.topology import Topology

_FRAMES = 20_000
"""k-means runs on a sample of this many."""
_FRAMES_PER_GAUSSIAN = 50


def initial_hmm(
    examples: Examples,
    parts: Sequence[FrameRange],
    topology: Topology,
    gaussians: str,
    variance_floor: Floats,
    rng: np.random.Generator,
) -> Hmm:
    """Ergodic states are clusters of frames; forward ones are equal shares of each example."""
    frames = examples.sample(parts, _FRAMES)
    scaled = frames / np.sqrt(frames.var(axis=0) + variance_floor).astype(np.float32)
    count = topology.states
    if topology.forward:
        shares = (
            np.arange(p.length)[picked] * count // p.length for p, picked in spread(parts, _FRAMES)
        )
        states = np.concatenate(list(shares))
    else:
        states = kmeans(scaled, count, rng)

    def mixture(state: int) -> Mixtures:
        # A state that got no frames starts as the whole variant, and training may yet use it.
        inside = states == state if (states == state).any() else slice(None)
        if gaussians == BIC:
            return _by_bic(frames[inside], scaled[inside], variance_floor, rng)
        share = max(1, (int(gaussians) + count - 1 - state) // count)
        return Mixtures.of_clusters(
            frames[inside], kmeans(scaled[inside], share, rng), variance_floor
        )

    counts = np.zeros((count + 1, count + 1))
    counts[np.diag_indices(count)] = 4 * count
    mixtures = Mixtures.join([mixture(state) for state in range(count)])
    return Hmm(topology, transitions_from(counts, topology), mixtures, variance_floor)


def transitions_from(counts: Floats | Ints, topology: Topology) -> Floats:
    """Log probabilities. Each allowed arc counts once more, so that none is ever closed."""
    smoothed = (counts + 1) * topology.arcs
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)))


def _by_bic(frames: Floats, scaled: Floats, floor: Floats, rng: np.random.Generator) -> Mixtures:
    """The best of sizes that grow by a third, until two in a row are worse."""
    count, dimension = frames.shape
    most = min(max(1, count // _FRAMES_PER_GAUSSIAN), limits.GAUSSIANS)
    sizes = sorted({min(most, round((4 / 3) ** power)) for power in range(30)})
    expanded, tried = expand(frames), []
    for size in sizes:
        mixture = Mixtures.of_clusters(frames, kmeans(scaled, size, rng, rounds=6), floor)
        parameters = len(mixture.weights) * (2 * dimension + 1) - 1
        fit = float(mixture.score(expanded).sum(dtype=np.float64))
        tried.append((fit - 0.5 * parameters * math.log(count), mixture))
        best = max(range(len(tried)), key=lambda at: tried[at][0])
        if best < len(tried) - 2:
            break
    return tried[best][1]
