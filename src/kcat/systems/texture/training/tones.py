"""Classes that are a tone of one pitch, as a beep is, and the other pitches that are not them.

The features hardly change when a tone moves, and the background cannot hold every beep. So such a
class's own examples, transposed, are trained on as sounds that it is not.
"""

import numpy as np

from kcat.core.arrays import Ints
from kcat.core.corpus import OTHERS
from kcat.data.examples import Examples
from kcat.systems.texture.features.bands import EVENT_BANDS
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.settings import MIXTURES

_RUMBLE = 5
"""The lowest bands, which hold most of the power of many sounds that have no pitch."""
_TONAL, _STRONGEST = 0.6, 4
"""A tone has this share of its power in so many bands, on average over its examples."""
_NEAREST, _FARTHEST = 3, 16
"""The bands by which a tone is moved. Above 1 kHz, three bands are about a fifth of its pitch."""
_EXAMPLES = 20


def pitches_of(examples: Examples, filters: Filters) -> dict[str, int]:
    """The strongest band of each class that is a tone, at the same pitch in all its examples."""
    pitches = {}
    for label, items in examples.by_variant.items():
        pieces = (next(iter(item.whole.pieces(MIXTURES.piece))) for item in items[:_EXAMPLES])
        spectra = [filters.event_power(examples.read(piece)).mean(axis=0) for piece in pieces]
        shares = np.mean([power / (power.sum() or 1) for power in spectra], axis=0)
        shares[:_RUMBLE] = 0
        if label != OTHERS and np.sort(shares)[-_STRONGEST:].sum() >= _TONAL:
            pitches[label] = int(shares.argmax())
    return pitches


def wrong_intervals(label: str, pitches: dict[str, int]) -> Ints:
    """The bands by which a class's tone can be moved to where no class has one."""
    bands = np.arange(EVENT_BANDS)
    apart = np.abs(bands[:, None] - list(pitches.values())).min(axis=1) >= _NEAREST
    intervals: Ints = bands[apart] - pitches[label]
    return intervals[np.abs(intervals) <= _FARTHEST]
