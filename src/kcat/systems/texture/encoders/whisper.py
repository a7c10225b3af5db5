"""Whisper's encoder, for input of any length and as deep as is wanted.

The one in `transformers` takes only 30 s at a time, and takes longer to import than most
recordings take to decode.
"""

from functools import cache

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.features import mel
from kcat.systems.texture.encoders.devices import Array, Device
from kcat.systems.texture.features.bands import density_at

_BANDS = 80
_HEAD = 64
"""Values in each head of attention, at every size."""
_CLIP_LAYERS, _EVENT_LAYERS = 8, 3
"""The most layers that are run: fewer for events, which are learned from hours of mixtures."""
_PIECE = 1_000
"""The most frames of a clip that are encoded at once."""
_RANGE = 1e-8
"""The share of the peak power below which Whisper's input is cut off."""
_LEAST_SCORE = -60
"""Of attention, below the greatest. Lower ones would give subnormal numbers, which are slow."""


class Whisper:
    PREFIX = "model.encoder."
    BLOCK = 96

    def __init__(self, tensors: dict[str, Floats], device: Device) -> None:
        self._device, self._xp = device, device.library
        self._weights = {name: device.put(tensor) for name, tensor in tensors.items()}
        self._depth = sum(name.endswith(".fc1.weight") for name in tensors)

    @staticmethod
    def fits(tensors: dict[str, Floats]) -> bool:
        return {"layers.0.fc1.weight", "conv1.weight"} <= tensors.keys() and bool(
            tensors["conv1.weight"].shape[1] == _BANDS
        )

    def clip_states(self, power: Floats, front_end: FrontEnd) -> Floats:
        inputs = whisper_input(power, front_end)
        pieces = np.array_split(inputs, -(-len(inputs) // _PIECE))
        states = [self.states(piece[None], _CLIP_LAYERS)[0] for piece in pieces]
        return np.asarray(np.concatenate(states).mean(axis=0))

    def step_states(self, power: Floats, front_end: FrontEnd, step: int) -> Floats:
        power = np.pad(power, ((0, -len(power) % step), (0, 0)), "symmetric")
        blocks = power.reshape(-1, min(self.BLOCK, len(power)), power.shape[1])
        states = self.states(whisper_input(blocks, front_end), _EVENT_LAYERS)
        width = states[0, 0].size
        if step == 1:  # a state stands for two frames
            return states.reshape(-1, width).repeat(2, axis=0)[: len(power)]
        return np.asarray(states.reshape(-1, step // 2, width).mean(axis=1))

    def states(self, inputs: Floats, layers: int) -> Floats:
        """From (batch, frames, bands) to (batch, frames / 2, up to so many layers, width)."""
        x = self._device.put(inputs)
        for name, stride in ("conv1", 1), ("conv2", 2):
            x = self._gelu(self._convolve(x, name, stride))
        x += self._weights["embed_positions.weight"][: x.shape[1]]
        states = []
        for layer in range(min(layers, self._depth)):
            x = x + self._attend(x, f"layers.{layer}.self_attn")
            x += self._feed(x, f"layers.{layer}")
            states.append(x)
        return self._device.get(self._xp.stack(states, axis=2))

    def _convolve(self, x: Array, name: str, stride: int) -> Array:
        """Over three frames, with zeros beyond the ends."""
        frames, edge = x.shape[1], self._xp.zeros_like(x[:, :1])
        padded = self._xp.concatenate([edge, x, edge], axis=1)
        taps = self._xp.stack([padded[:, at : at + frames : stride] for at in range(3)], axis=3)
        return self._linear(taps.reshape(*taps.shape[:2], -1), name)

    def _attend(self, x: Array, name: str) -> Array:
        x = self._normalise(x, f"{name}_layer_norm")
        query, key, value = (
            self._linear(x, f"{name}.{part}_proj").reshape(*x.shape[:2], -1, _HEAD).swapaxes(1, 2)
            for part in "qkv"
        )
        scores = (query * _HEAD**-0.5) @ key.mT
        scores -= self._xp.amax(scores, axis=3, keepdims=True)
        self._xp.clip(scores, _LEAST_SCORE, None, out=scores)
        self._xp.exp(scores, out=scores)
        heads = scores @ value / scores.sum(axis=3, keepdims=True)
        return self._linear(heads.swapaxes(1, 2).reshape(x.shape), f"{name}.out_proj")

    def _feed(self, x: Array, name: str) -> Array:
        x = self._normalise(x, f"{name}.final_layer_norm")
        return self._linear(self._gelu(self._linear(x, f"{name}.fc1")), f"{name}.fc2")

    def _normalise(self, x: Array, name: str) -> Array:
        x = x - x.mean(axis=2, keepdims=True)
        x *= ((x * x).mean(axis=2, keepdims=True) + 1e-5) ** -0.5
        x *= self._weights[f"{name}.weight"]
        x += self._weights[f"{name}.bias"]
        return x

    def _linear(self, x: Array, name: str) -> Array:
        """As one product for the whole batch, which reads the weights once."""
        weight = self._weights[f"{name}.weight"]
        y = x.reshape(-1, x.shape[2]) @ weight.reshape(len(weight), -1).T
        if (bias := self._weights.get(f"{name}.bias")) is not None:
            y += bias
        return y.reshape(*x.shape[:2], -1)

    def _gelu(self, x: Array) -> Array:
        """x Φ(x) to within 3e-5, as numpy has no erf: 2 Φ(x) − 1 is near tanh of a quintic."""
        square = x * x
        self._xp.clip(square, None, 49, out=square)  # tanh is 1 by then, and the quintic turns
        y = square * -3.58732362e-4
        y += 3.70503451e-2
        y *= square
        y += 0.797458471
        y *= x
        self._xp.tanh(y, out=y)
        y += 1
        y *= x
        y *= 0.5
        return y


def whisper_input(power: Floats, front_end: FrontEnd) -> Floats:
    """Whisper's 80 log-mel bands, from mel power of shape (..., frames, bands).

    The peak of each piece is set to that of loud speech, so gain cancels.
    """
    density = power @ _interpolation(front_end, power.shape[-1]) + np.float32(mel.FLOOR)
    density /= density.max(axis=(-2, -1), keepdims=True)
    return np.asarray((np.log10(np.maximum(density, _RANGE)) + 5) / 4)


@cache
def _interpolation(front_end: FrontEnd, bands: int) -> Floats:
    """From the power of a front end's lowest `bands` to that of a bin in each of Whisper's."""
    # Slaney's scale, up to 8 kHz: 15 even steps to 1 kHz, then 27 for each factor of 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), _BANDS + 2)[1:-1]
    hertz = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    return density_at(front_end, hertz)[:bands]
