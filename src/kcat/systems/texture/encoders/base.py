"""What an encoder offers."""

from typing import ClassVar, Protocol

from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.systems.texture.encoders.devices import Device


class Encoder(Protocol):
    """A pretrained network that takes the texture front end's mel power, shape (frames, bands).

    It takes mel power and not samples, so that it can follow any mixing or change of a sound.
    """

    PREFIX: ClassVar[str]
    """What the names of its tensors start with, in a safetensors file."""
    BLOCK: ClassVar[int]
    """Frames of a stream that are encoded at once: a whole number of any step."""

    def __init__(self, tensors: dict[str, Floats], device: Device) -> None: ...

    @staticmethod
    def fits(tensors: dict[str, Floats]) -> bool:
        """Whether these are its weights. Their names come without `PREFIX`."""

    def clip_states(self, power: Floats, front_end: FrontEnd) -> Floats:
        """The mean state over a clip, shape (layers, width)."""

    def step_states(self, power: Floats, front_end: FrontEnd, step: int) -> Floats:
        """The mean state in each `step` frames of whole blocks, or of one that is cut short."""
