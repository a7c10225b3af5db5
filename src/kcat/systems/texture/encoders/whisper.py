"""Whisper's encoder, for input of any length and as deep as is wanted.

The one in `transformers` takes only 30 s at a time, and takes longer to import than most
recordings take to decode.
"""

from functools import cache

import numpy as np
import torch
from torch.nn import functional

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.options import option
from kcat.features import mel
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


class Whisper:
    PREFIX = "model.encoder."
    BLOCK = 96

    def __init__(self, tensors: dict[str, torch.Tensor], device: str) -> None:
        self._device, self._type = _precision(device)
        self._weights = {name: t.to(self._device, self._type) for name, t in tensors.items()}
        self._depth = sum(name.endswith(".fc1.weight") for name in tensors)

    @staticmethod
    def fits(tensors: dict[str, torch.Tensor]) -> bool:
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
        with torch.inference_mode():
            x = torch.from_numpy(inputs).to(self._device, self._type).mT
            for name, stride in ("conv1", 1), ("conv2", 2):
                x = functional.gelu(functional.conv1d(x, *self._of(name), stride, padding=1))
            states = []
            x = x.mT.contiguous() + self._weights["embed_positions.weight"][: x.shape[2]]
            for layer in range(min(layers, self._depth)):
                x = x + self._attend(x, f"layers.{layer}.self_attn")
                x = x + self._feed(x, f"layers.{layer}")
                states.append(x)
            result: Floats = torch.stack(states, dim=2).cpu().float().numpy()
        return result

    def _attend(self, x: torch.Tensor, name: str) -> torch.Tensor:
        x = functional.layer_norm(x, x.shape[2:], *self._of(f"{name}_layer_norm"))
        query, key, value = (
            self._linear(x, f"{name}.{part}_proj").unflatten(2, (-1, _HEAD)).transpose(1, 2)
            for part in "qkv"
        )
        heads = functional.scaled_dot_product_attention(query, key, value)
        return self._linear(heads.transpose(1, 2).flatten(2), f"{name}.out_proj")

    def _feed(self, x: torch.Tensor, name: str) -> torch.Tensor:
        x = functional.layer_norm(x, x.shape[2:], *self._of(f"{name}.final_layer_norm"))
        return self._linear(functional.gelu(self._linear(x, f"{name}.fc1")), f"{name}.fc2")

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, *self._of(name))

    def _of(self, name: str) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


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


def _precision(device: str) -> tuple[torch.device, torch.dtype]:
    """bfloat16 is four times as fast where a CPU has instructions for it, and slow elsewhere."""
    if device == "cpu":
        fast = torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.device(device), torch.bfloat16 if fast else torch.float32
    try:
        torch.ones(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise KcatError(f"{option('device', device)}: torch cannot use it ({cause})") from error
    return torch.device(device), torch.float32
