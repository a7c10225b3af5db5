"""A stream as one vector for each step of a few frames. None depends on anything after its step."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kcat.core.arrays import Floats, averager, pad_rows, trailing
from kcat.core.stream import Chain, Stream, Windowed
from kcat.features.mel import level_of_bands
from kcat.systems.texture.features import modulation
from kcat.systems.texture.features.patches import Bank, Patch

FILTERS = 128

FULL_SCALE = 9.0
"""The level in dB of the mean band, for white noise with a variance of 1."""
_LOUDNESS = np.arange(-65, -25, 5, dtype=np.float32)
"""In dB of full scale."""
_SILENCE = 7e-10
"""Added to every band's power: a little more than the rounding of 16-bit audio."""
_RANGE = 1e-6
"""Of the recent level, below which nothing is heard."""
_LEVEL, _PEAK, _BACKGROUND = 7, 13, 41
"""Steps over which each is tracked."""
BANDS = 64


def step_for(durations: Sequence[int]) -> int:
    """Frames in a step: a sixteenth of the median event's, as a power of two from 1 to 16."""
    return int(np.clip(2 ** np.round(np.log2(np.median(durations) / 16)), 1, 16))


def patches(step: int) -> list[Patch]:
    """Shapes from 80 to 320 ms, or as fine as a short step needs."""
    shapes = []
    for bands, merge, hop in (8, 1, 4), (16, 2, 2), (8, 4, 1):
        merge = min(merge, step)
        shapes.append(Patch(bands, 8, merge, bands // 2, min(hop, step // merge), softness=0.1))
    return shapes


def stream(banks: Sequence[Bank], step: int) -> Stream:
    """From mel power, a row for each frame."""
    block = max(128, 2048 // step)
    reach = max(modulation.STEPS, -(-max(bank.patch.frames for bank in banks) // step))
    return Chain(
        Windowed(partial(floored, step=step), before=_LEVEL - 1, step=step, block=block),
        Windowed(partial(_local, banks=banks), before=reach, block=block),
        Windowed(_in_context, before=_BACKGROUND - 1, block=block),
    )


def floored(power: Floats, step: int) -> Floats:
    """Log power, shape (steps, frames, bands). The floor follows the level, so gain cancels."""
    if missing := -len(power) % step:  # mirrored, as one repeated frame would sound like a tone
        power = np.pad(power, ((0, missing), (0, 0)), "symmetric")
    steps = power.reshape(-1, step, power.shape[1])
    level = trailing(np.maximum, steps.mean(axis=(1, 2)), _LEVEL)
    return np.asarray(np.log(steps + (_RANGE * level + _SILENCE)[:, None, None]))


def _local(steps: Floats, banks: Sequence[Bank]) -> Floats:
    """Each band's mean, peak and flux, then each filter's mean response, then the modulation."""
    frames = steps.reshape(-1, BANDS)
    flux = np.abs(np.diff(frames, axis=0, prepend=frames[:1])).reshape(steps.shape)
    columns = [steps.mean(axis=1), steps.max(axis=1), flux.mean(axis=1)]
    for bank in banks:
        patch = bank.patch
        responses = bank.respond(pad_rows(frames, patch.frames - patch.row_hop * patch.merge, 0))
        np.maximum(responses, 0, out=responses)
        in_time = responses.mean(axis=1).T
        columns.append(np.sqrt(in_time.reshape(len(steps), -1, len(responses)).mean(axis=1)))
    if (step := steps.shape[1]) >= 4:  # in shorter ones, the filters see all there is
        columns.append(modulation.modulation_features(frames, step))
    return np.hstack(columns)


def _in_context(local: Floats) -> Floats:
    """Levels become contrasts, with the other bands and with the recent past."""
    mean, peak, flux, rest = np.split(local, [BANDS, 2 * BANDS, 3 * BANDS], axis=1)
    shape = mean - mean.mean(axis=1, keepdims=True)
    above_background = np.log1p(mean - trailing(np.minimum, mean, _BACKGROUND))
    below_peak = np.log1p(trailing(np.maximum, peak, _PEAK) - peak)
    crest = np.sqrt(np.maximum(peak - mean, 0))
    rise = np.arcsinh(np.diff(mean, axis=0, prepend=mean[:1]))
    fine = [columns @ averager(BANDS, 32) for columns in (shape, above_background)]
    coarse = [columns @ averager(BANDS, 16) for columns in (below_peak, crest, np.sqrt(flux), rise)]
    # The one thing that gain changes: a sound that never began is a noise floor if it is faint.
    decibels = level_of_bands(mean)[:, None] - FULL_SCALE
    return np.hstack([*fine, *coarse, np.tanh((decibels - _LOUDNESS) / 10), rest])
