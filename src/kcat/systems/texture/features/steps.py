"""A stream as one vector for each step of a few frames. None depends on anything after its step."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kcat.core.arrays import Floats, averager, pad_rows, trailing
from kcat.core.stream import Chain, Primed, Stream, Windowed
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
        step, block = self.step, max(128, 2048 // self.step)
        reach = max(modulation.STEPS, -(-max(bank.patch.frames for bank in self.banks) // step))
        return Chain(
            Windowed(partial(floored, step=step), before=_LEVEL - 1, step=step, block=block),
            Windowed(self._local, before=reach, block=block),
            Windowed(self._in_context, before=_BACKGROUND - 1, block=block),
        )

    def _local(self, steps: Floats) -> Floats:
        """Each band's mean, peak and flux, each filter's mean response, and the modulation."""
        frames = steps.reshape(-1, self.bands)
        flux = np.abs(np.diff(frames, axis=0, prepend=frames[:1])).reshape(steps.shape)
        columns = [steps.mean(axis=1), steps.max(axis=1), flux.mean(axis=1)]
        for bank in self.banks:
            patch = bank.patch
            responses = bank.respond(
                pad_rows(frames, patch.frames - patch.row_hop * patch.merge, 0)
            )
            np.maximum(responses, 0, out=responses)
            in_time = responses.mean(axis=1).T
            columns.append(np.sqrt(in_time.reshape(len(steps), -1, len(responses)).mean(axis=1)))
        if self.step >= 4:  # in shorter steps, the filters see all there is
            columns.append(modulation.modulation_features(frames, self.step))
        return np.hstack(columns)

    def _in_context(self, local: Floats) -> Floats:
        """Levels become contrasts, with the other bands and with the recent past."""
        bands = self.bands
        mean, peak, flux, rest = np.split(local, [bands, 2 * bands, 3 * bands], axis=1)
        shape = mean - mean.mean(axis=1, keepdims=True)
        above_background = np.log1p(mean - trailing(np.minimum, mean, _BACKGROUND))
        below_peak = np.log1p(trailing(np.maximum, peak, _PEAK) - peak)
        crest = np.sqrt(np.maximum(peak - mean, 0))
        rise = np.arcsinh(np.diff(mean, axis=0, prepend=mean[:1]))
        fine = [columns @ averager(bands, 32) for columns in (shape, above_background)]
        coarse = [c @ averager(bands, 16) for c in (below_peak, crest, np.sqrt(flux), rise)]
        # A steady sound that never began is a noise floor if it is faint.
        decibels = mel.level_of_bands(mean)[:, None] - FULL_SCALE
        level = np.tanh((decibels - _LEVELS) / 10)
        return np.hstack([*fine, *coarse, level, rest], dtype=np.float32)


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


def floored(power: Floats, step: int) -> Floats:
    """Log power, shape (steps, frames, bands). The floor follows the level, so gain cancels."""
    if missing := -len(power) % step:  # mirrored, as one repeated frame would sound like a tone
        power = np.pad(power, ((0, missing), (0, 0)), "symmetric")
    steps = power.reshape(-1, step, power.shape[1])
    level = trailing(np.maximum, steps.mean(axis=(1, 2)), _LEVEL)
    return np.asarray(np.log(steps + (_RANGE * level + NOISE_FLOOR)[:, None, None]))
