"""A whole clip as one vector: statistics over time, and the pooled responses of local filters."""

from collections.abc import Iterator, Sequence

import numpy as np

from kcat.core.arrays import Floats, averager, dct, mean_weights, pad_rows, rectified, trailing
from kcat.systems.texture.features.patches import Bank, Patch

PATCHES = (
    Patch(bands=4, rows=4, merge=1, band_hop=4, row_hop=1, softness=3.0),
    Patch(bands=2, rows=32, merge=1, band_hop=4, row_hop=4, softness=3.0),
    Patch(bands=16, rows=8, merge=2, band_hop=4, row_hop=2, softness=3.0),
    Patch(bands=16, rows=8, merge=8, band_hop=4, row_hop=1, softness=3.0),
)
"""Each view has a bank of each."""
FILTERS = 64

_ZONES = 3
_NEAR = 35
"""Frames on either side of a sound that still count."""
_RATES = np.array([1, 3, 5, 10, 20, 40, 80, 160])
"""Where each octave of modulation starts, in cycles for 512 frames."""
RIPPLES = [0, 1, 2, 3, 5, 8, 12, 18, 27, 40]
"""Where each band of cepstral coefficients starts."""


def sounding(log_mel: Floats) -> Floats:
    """Mel power with a peak of 1, less the quiet part of an untrimmed take."""
    power = np.exp(log_mel - log_mel.max())
    energy = power.sum(axis=1)
    background = min(3 * np.quantile(energy, 0.2), 0.03 * energy.max())
    nearby = trailing(np.maximum, pad_rows(energy, 0, _NEAR), 2 * _NEAR + 1)[_NEAR:]
    return np.asarray(power[nearby >= max(1e-3 * energy.max(), background)])


def views(log_mel: Floats) -> tuple[Floats, Floats]:
    """What sounds on a log scale, and each band of it against its own mean on a root scale."""
    power = sounding(log_mel)
    power = _at_least(power / power.mean(), 4)
    relative = (power + 1e-6) / (power.mean(axis=0) + 1e-6)
    return np.log(power + 1e-4), np.exp(0.3 * np.log(relative)) / 0.3  # faster than ** 0.3


def describe(log_mel: Floats, banks: Sequence[Bank]) -> list[list[Floats]]:
    """Two families of values, each in blocks of one kind: the statistics, and the responses."""
    both = views(log_mel)
    statistics = [np.ravel(block) for view in both for block in _statistics(view)]
    responses = [
        block.ravel()
        for at, bank in enumerate(banks)
        for block in _responses(both[at // len(PATCHES)], bank)
    ]
    return [statistics, responses]


def _statistics(view: Floats) -> Iterator[Floats]:
    bands = view.shape[1]
    fine, medium, coarse = (view @ averager(bands, parts) for parts in (32, 16, 8))
    cepstra = view @ dct(bands, bands)
    yield _quantiles(fine, [0.05, 0.25, 0.5, 0.75, 0.95, 1])
    for columns in medium, cepstra[:, :24]:
        yield np.hstack([_moments(columns), _moments(np.diff(columns, axis=0))])
    yield np.log(_modulation(medium) + 1e-4)
    yield np.log(np.add.reduceat(_modulation(cepstra), RIPPLES, axis=1) + 1e-4)
    yield _log_covariance(medium)
    # Which band leads which, and how sharply each rises and falls over several lags.
    rises, long = np.diff(coarse, axis=0), _at_least(coarse, 32)
    yield _standard(rises)[0].T @ _standard(coarse)[0][1:] / len(rises)
    changes = np.hstack(
        [
            _quantiles(long[lag:] - long[:-lag], [0.02, 0.1, 0.3, 0.7, 0.9, 0.98])
            for lag in (1, 3, 9, 27)
        ]
    )
    yield np.arcsinh(3 * changes)


def _responses(view: Floats, bank: Bank) -> Iterator[Floats]:
    """Each filter's mean and peak in each zone of frequency."""
    responses = bank.respond(view)
    np.abs(responses, out=responses)
    responses -= 0.5 * responses.max(axis=0)  # filters compete: only those near the best answer
    filters, places, times = responses.shape
    courses = rectified(responses.reshape(filters, -1)).reshape(-1, times)
    for pooled in courses @ mean_weights(times), courses.max(axis=1):
        yield np.sqrt(pooled.reshape(filters, places) @ averager(places, _ZONES))


def _at_least(rows: Floats, count: int) -> Floats:
    return rows if len(rows) >= count else pad_rows(rows, 0, count - len(rows))


def _standard(columns: Floats) -> tuple[Floats, Floats]:
    mean = mean_weights(len(columns))
    centred = columns - mean @ columns
    deviations = np.sqrt(mean @ (centred * centred) + 1e-4)
    return centred / deviations, deviations


def _quantiles(columns: Floats, levels: list[float]) -> Floats:
    return np.sort(columns, axis=0)[[int(level * (len(columns) - 1)) for level in levels]]


def _moments(columns: Floats) -> Floats:
    """Deviation, skew and kurtosis, with their tails drawn in."""
    standard, deviations = _standard(columns)
    squares, mean = standard * standard, mean_weights(len(columns))
    skew, kurtosis = mean @ (squares * standard), mean @ (squares * squares)
    return np.array([np.log(deviations + 0.02), np.arcsinh(skew), np.log(kurtosis + 0.5)])


def _modulation(columns: Floats) -> Floats:
    """Each column's power in octaves of modulation rate."""
    blocks = -(-len(columns) // 512)
    spectra = np.fft.rfft((columns - columns.mean(axis=0)).T, 512 * blocks, norm="ortho")
    power: Floats = (spectra.real**2 + spectra.imag**2) / len(columns)
    return np.add.reduceat(power, _RATES * blocks, axis=1).T


def _log_covariance(columns: Floats) -> Floats:
    """The upper triangle of the matrix logarithm, in which covariances lie in a flat space."""
    centred = columns - columns.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    logarithm: Floats = axes * np.log(variances + 0.01 * variances.mean() + 1e-4) @ axes.T
    return logarithm[np.triu_indices(len(logarithm))]
