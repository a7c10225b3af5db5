"""What every model knows of the rest of the world: windows of voices, music, animals and machines.

`recipes/background` learns the file here from freely licensed audio, which it credits. It holds
no audio, only one short vector for each window.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kcat.core.arrays import Floats, Ints
from kcat.io import hdf5
from kcat.learn.ridge import Embedding
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.steps import StepFeatures

FILE = Path(__file__).with_name("background.h5")
SECONDS = 5.0
"""The length of each excerpt that windows were taken from."""
QUANTUM = 1 / 64
"""The unit in which embedded windows are stored as small integers."""


@dataclass(frozen=True, eq=False)
class Space:
    """The features of a step, and the embedding of a window of them."""

    features: StepFeatures
    embedding: Embedding
    vectors: Ints
    """The background's windows, in units of `QUANTUM`, shape (windows, dimensions)."""
    bandwidth: float
    """The Hz up to which they were heard."""
    encoder_digest: str
    """Of the weights whose states are among the features, if any are."""


@dataclass(frozen=True, eq=False)
class Background:
    spaces: tuple[Space, ...]
    """The same windows in the event bands, in a telephone's band, and with an encoder."""
    excerpts: Ints
    """The excerpt of each window. The arrays below have a value for each excerpt."""
    sources: Ints
    """The recording or speaker. Excerpts of one source are held out together."""
    kinds: Ints
    """Of its main sound and of a fainter one, shape (excerpts, 2)."""
    kind_names: tuple[str, ...]
    kind_shares: Floats
    """A class is of a kind if that has at least this share of the windows nearest to it."""

    def space_for(self, filters: Filters, bandwidth: float = math.inf) -> Space:
        """One that hears no more than a model does, or its narrow band would be the cue for every
        class. Of those the widest, with the model's encoder if there is such a one."""
        digests = {"", filters.encoder.digest if filters.encoder else ""}
        usable = (
            space
            for space in self.spaces
            if space.bandwidth <= min(bandwidth, filters.bandwidth)
            and space.encoder_digest in digests
        )
        return max(usable, key=lambda space: (space.bandwidth, space.encoder_digest))


KIND = hdf5.Kind("background", Background)


@cache
def built_in() -> Background:
    return hdf5.load(FILE, [KIND], "the built-in background")


def quantised(vectors: Floats) -> Ints:
    return (vectors / QUANTUM).round().clip(-127, 127).astype("int8")
