"""A pretrained encoder that hears mel power, so that it follows any mixing or change of a sound."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.moments import Moments, principal_axes
from kcat.features.mel import dct
from kcat.features.pretrained import device, weights
from kcat.features.pretrained.bands import whisper_input
from kcat.features.texture.clip import sounding

if TYPE_CHECKING:
    from kcat.features.pretrained.whisper import Whisper

DEFAULT = "openai/whisper-small"

_CLIP_LAYERS, _EVENT_LAYERS = 8, 3
"""The most that are run. A layer costs more for events, which are learned from hours of scenes."""
_PIECE = 1_000
"""The most frames of a clip that are heard at once."""
BLOCK = 96
"""Frames of a stream that are heard at once: a whole number of any step."""
_COLUMNS = 192
"""Kept of each step's states."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """Says which weights to use. They are read when first needed, and never stored."""

    name: str
    """On the hub, or a folder."""
    revision: str | None
    digest: str

    @classmethod
    def named(cls, name: str) -> "Encoder":
        path, revision = weights.locate(name)
        name = name if revision else str(Path(name).resolve())
        return cls(name, revision, weights.read(path).digest)

    def moved(self, name: str) -> "Encoder":
        """The same weights from another place."""
        return replace(self, name=name, revision=self.revision if name == self.name else None)

    def facts(self) -> dict[str, str]:
        revision = {"encoder revision": self.revision} if self.revision else {}
        return {"encoder": self.name, **revision, "encoder digest": self.digest}

    @cached_property
    def network(self) -> "Whisper":
        found = weights.read(weights.locate(self.name, self.revision)[0])
        if found.digest != self.digest:
            raise KcatError(
                f"{self.name}: not the weights that the model was trained with (their digest is "
                f"{found.digest[:12]}, not {self.digest[:12]}); give those with --encoder"
            )
        from kcat.features.pretrained.whisper import Whisper

        return Whisper(found.tensors, *device.chosen())

    @cached_property
    def known(self) -> dict[str, Floats]:
        """Descriptions that need not be made again, by `key`."""
        return {}

    @staticmethod
    def key(log_mel: Floats) -> str:
        return hashlib.sha256(log_mel.tobytes()).hexdigest()

    def describe(self, log_mel: Floats, front_end: FrontEnd) -> Floats:
        """A row for each layer: its mean state over a clip."""
        if (known := self.known.get(self.key(log_mel))) is not None:
            return known
        inputs = whisper_input(sounding(log_mel), front_end)
        pieces = np.array_split(inputs, -(-len(inputs) // _PIECE))
        states = [self.network.states(own[None], _CLIP_LAYERS)[0] for own in pieces]
        return np.asarray(np.concatenate(states).mean(axis=0))

    def steps(self, power: Floats, front_end: FrontEnd, step: int) -> Floats:
        """The layers' mean states in each step, for whole blocks or for one that is cut short."""
        power = np.pad(power, ((0, -len(power) % step), (0, 0)), "symmetric")
        blocks = power.reshape(-1, min(BLOCK, len(power)), power.shape[1])
        states = self.network.states(whisper_input(blocks, front_end), _EVENT_LAYERS)
        width = states[0, 0].size
        if step == 1:  # a state stands for two frames
            return states.reshape(-1, width).repeat(2, axis=0)[: len(power)]
        return np.asarray(states.reshape(-1, step // 2, width).mean(axis=1))


def reduction(states: Floats) -> Floats:
    """The matrix that takes `Encoder.steps` to its leading principal components."""
    deviation = states.std(axis=0) + np.float32(1e-4)
    axes = principal_axes(Moments.of(states / deviation).covariance)[1][:_COLUMNS]
    # A network standardises its columns. Rotated, the faint components stay faint when it does.
    return np.asarray((dct(len(axes), len(axes)) @ axes / deviation).T, np.float32)
