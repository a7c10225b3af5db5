"""A stream as one vector for each step of a few frames. None depends on anything after its step."""

from dataclasses import dataclass

import numpy as np

from kcat.core.arrays import Floats, averager, mean_weights, over_runs
from kcat.core.stream import Past, Primed, Stream, Windowed
from kcat.features import mel
from kcat.systems.texture.features import modulation
from kcat.systems.texture.features.patches import Bank, Patch

FILTERS = 128
"""In each bank."""
FULL_SCALE = 9.0
"""The level in dB of the mean band, for white noise with a variance of 1."""
NOISE_FLOOR = 7 * mel.FLOOR
"""Added to every band's power: the rounding of 16-bit audio, in the seven bins of a mean band."""
DIGITAL_SILENCE = np.log(NOISE_FLOOR / 1000)
"""A log power that some band of any real recording reaches."""
LEVEL_COLUMNS = slice(128, 136)
"""The only values that gain changes."""
PAST = 48
"""Frames that are made up before a stream's start, as its features need a past."""

_LEVELS = np.arange(-65, -25, 5, dtype=np.float32)
"""The dB of full scale with which those compare the level."""
_RANGE = 1e-6
"""The share of the recent level below which nothing is heard."""
_LEVEL, _PEAK, _BACKGROUND = 7, 13, 41
"""Steps over which the recent level, each band's peak and its background are tracked."""


@dataclass(frozen=True, eq=False)
class StepFeatures:
    """The features of one time scale."""

    step: int
    """Frames in each step."""
    bands: int
    banks: tuple[Bank, ...]
    reduction: Floats | None = None
    """From an encoder's states in a step to the few columns that are added for it."""

    def stream(self) -> Stream:
        """From mel power, a row for each frame, to a row for each step."""
        return Windowed(_Steps(self), step=self.step, block=max(128, 1024 // self.step))


class _Steps:
    """The features of one stream. It is called with each step's power once, and in order."""

    def __init__(self, scale: StepFeatures) -> None:
        self._step, self._banks = scale.step, scale.banks
        self._reaches = [b.patch.frames - b.patch.row_hop * b.patch.merge for b in scale.banks]
        self._reach = max(*self._reaches, (modulation.STEPS - 1) * scale.step)
        """The frames before a step that each bank sees, and that any feature does."""
        self._levels, self._frames = Past(_LEVEL - 1), Past(self._reach)
        self._means, self._peaks = Past(_BACKGROUND - 1), Past(_PEAK - 1)

    def __call__(self, power: Floats) -> Floats:
        step, reach = self._step, self._reach
        steps = floored(power, step, self._levels)
        frames = self._frames.joined(steps.reshape(-1, steps.shape[2]))
        flux = np.abs(frames[reach:] - frames[reach - 1 : -1]).reshape(steps.shape)
        columns = self._contrasts(steps, mean_weights(step) @ flux)
        for bank, seen in zip(self._banks, self._reaches, strict=True):
            columns.append(np.sqrt(bank.mean_response(frames[reach - seen :], len(steps))))
        if step >= 4:  # in shorter steps, the filters see all there is
            past = (modulation.STEPS - 1) * step
            columns.append(modulation.modulation_features(frames[reach - past :], step))
        return np.concatenate(columns, axis=1)

    def _contrasts(self, steps: Floats, flux: Floats) -> list[Floats]:
        """Each band's mean and peak, against the other bands and against the recent past."""
        mean, peak = mean_weights(self._step) @ steps, np.maximum.reduce(steps, axis=1)
        means, bands = self._means.joined(mean), mean.shape[1]
        shape = mean - (mean @ mean_weights(bands))[:, None]
        above_background = np.log1p(mean - over_runs(np.minimum, means, _BACKGROUND))
        below_peak = np.log1p(over_runs(np.maximum, self._peaks.joined(peak), _PEAK) - peak)
        crest = np.sqrt(np.maximum(peak - mean, 0))
        rise = np.arcsinh(mean - means[_BACKGROUND - 2 : -1])
        fine = [columns @ averager(bands, 32) for columns in (shape, above_background)]
        coarse = [c @ averager(bands, 16) for c in (below_peak, crest, np.sqrt(flux), rise)]
        # A steady sound that never began is a noise floor if it is faint.
        decibels = mel.level_of_bands(mean)[:, None] - FULL_SCALE
        return [*fine, *coarse, np.tanh((decibels - _LEVELS) / 10)]


def patches(step: int) -> list[Patch]:
    """Shapes from 80 to 320 ms, or as fine as a short step needs."""
    shapes = []
    for bands, band_hop, merge, hop in (8, 4, 1, 4), (16, 7, 2, 2), (8, 4, 4, 1):
        merge = min(merge, step)
        shapes.append(Patch(bands, 8, merge, band_hop, min(hop, step // merge), softness=0.1))
    return shapes


def primed(stream: Stream, step: int) -> Stream:
    """A stream of step features that begins with a quiet past, as a verifier expects."""
    return Primed(stream, _quiet_past, PAST, step)


def _quiet_past(power: Floats) -> Floats:
    """`PAST` frames like the quietest quarter of these, in a fixed order that has no rhythm."""
    quietest = np.argsort(power.sum(axis=1), kind="stable")[: -(-len(power) // 4)]
    return np.asarray(power[np.random.default_rng(0).choice(quietest, PAST)])


def floored(power: Floats, step: int, levels: Past | None = None) -> Floats:
    """Log power, shape (steps, frames, bands). The floor follows the level, so gain cancels.

    `levels` has those of the steps before, if there were any.
    """
    if missing := -len(power) % step:  # mirrored, as one repeated frame would sound like a tone
        power = np.pad(power, ((0, missing), (0, 0)), "symmetric")
    size = step * power.shape[1]
    steps = power.astype(np.float32, copy=False).reshape(-1, size)
    recent = (levels or Past(_LEVEL - 1)).joined(steps @ mean_weights(size))
    floor = _RANGE * over_runs(np.maximum, recent, _LEVEL) + NOISE_FLOOR
    return np.asarray(np.log(steps + floor[:, None])).reshape(len(steps), step, -1)
