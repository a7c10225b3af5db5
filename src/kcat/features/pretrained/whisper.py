"""Whisper's encoder, for input of any length and as deep as is wanted.

The one in `transformers` takes only 30 s at a time, and takes longer to import than most
recordings take to decode.
"""

import torch
from torch.nn import functional

from kcat.core.arrays import Floats

_HEAD = 64
"""Values in each head of attention, at every size."""


class Whisper:
    def __init__(
        self, weights: dict[str, torch.Tensor], device: torch.device, dtype: torch.dtype
    ) -> None:
        self._device, self._type = device, dtype
        self._weights = {name: own.to(device, dtype) for name, own in weights.items()}
        self._depth = sum(name.endswith(".fc1.weight") for name in weights)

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
