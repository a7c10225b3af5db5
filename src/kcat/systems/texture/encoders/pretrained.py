"""The reference to an encoder that a model stores, and the loading of its weights."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.core.options import option
from kcat.io.hdf5 import TRANSIENT
from kcat.systems.texture.encoders import hub, weights
from kcat.systems.texture.encoders.base import Encoder
from kcat.systems.texture.encoders.devices import device_named
from kcat.systems.texture.features.clip import sounding

ENCODERS = {
    "whisper": "kcat.systems.texture.encoders.whisper:Whisper",
}
"""Where each `Encoder` is, by the kind that a model stores."""
DEFAULT = "openai/whisper-small"


@dataclass(frozen=True, eq=False)
class Pretrained:
    """Says which encoder and weights to use. The weights themselves are never stored."""

    kind: str
    name: str
    """On the hub, or a folder."""
    revision: str | None
    digest: str
    device: str = field(default="cpu", metadata=TRANSIENT)

    @classmethod
    def named(cls, name: str) -> "Pretrained":
        """The weights with this name on the hub or in this folder, of whichever kind they are."""
        path, revision = hub.locate(name)
        for kind in ENCODERS:
            found = weights.read(path, _implementation(kind).PREFIX)
            if _implementation(kind).fits(found.tensors):
                return cls(
                    kind, name if revision else str(Path(name).resolve()), revision, found.digest
                )
        raise KcatError(
            f"{path}: not the weights of an encoder that kcat knows: {', '.join(ENCODERS)}"
        )

    def loaded(self, name: str | None = None, device: str | None = None) -> "Pretrained":
        """With its weights read and checked now, so that jobs share them.

        `name` is another place for the same weights.
        """
        moved = replace(self, name=str(name), revision=None) if name and name != self.name else self
        ready = replace(moved, device=device or "cpu")
        if ready.device != "cpu":
            jobs.use(1)  # a GPU's context does not survive a fork, and each job would need its own
        ready.encoder  # noqa: B018
        return ready

    @cached_property
    def encoder(self) -> Encoder:
        path, _ = hub.locate(self.name, self.revision)
        found = weights.read(path, _implementation(self.kind).PREFIX)
        if found.digest != self.digest:
            raise KcatError(
                f"{self.name}: not the weights that the model was trained with (their digest is "
                f"{found.digest[:12]}, not {self.digest[:12]}); give those with {option('encoder')}"
            )
        return _implementation(self.kind)(found.tensors, device_named(self.device))

    def __getstate__(self) -> dict[str, Any]:
        """A spawned job maps the weights itself."""
        return {name: value for name, value in vars(self).items() if name != "encoder"}

    def facts(self) -> dict[str, str]:
        revision = {"encoder revision": self.revision} if self.revision else {}
        return {
            "encoder": self.name,
            "encoder kind": self.kind,
            **revision,
            "encoder digest": self.digest,
        }

    def describe(self, log_mel: Floats, front_end: FrontEnd) -> Floats:
        """The mean state of each layer over the sounding part of a clip."""
        if (known := self.cache.get(self.key(log_mel))) is not None:
            return known
        return self.encoder.clip_states(sounding(log_mel), front_end)

    @cached_property
    def cache(self) -> dict[str, Floats]:
        """What `describe` gave for clips that several folds share, by `key`."""
        return {}

    @staticmethod
    def key(log_mel: Floats) -> str:
        return hashlib.sha256(log_mel.tobytes()).hexdigest()


def _implementation(kind: str) -> type[Encoder]:
    if kind not in ENCODERS:
        raise KcatError(
            f"the model needs the encoder '{kind}', which this kcat lacks; upgrade kcat"
        )
    implementation: type[Encoder] = resolve_name(ENCODERS[kind])
    return implementation
