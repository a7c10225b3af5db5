"""Starting the pretrained system's encoder, before any audio is read or any job is forked."""

from dataclasses import replace

from kcat import jobs
from kcat.core.errors import KcatError
from kcat.features.pretrained import device as devices
from kcat.features.pretrained.encoder import Encoder
from kcat.features.texture.filters import Filters
from kcat.model.base import Model
from kcat.model.texture import TextureModel


def start(encoder: Encoder, device: str | None) -> Encoder:
    """Load and check its weights, which forked jobs then share."""
    devices.use(device := device or "cpu")
    if device != "cpu":
        jobs.use(1)  # a GPU's context does not survive a fork
    encoder.network  # noqa: B018
    return encoder


def started(filters: Filters, encoder: str | None = None, device: str | None = None) -> Filters:
    """Filters with their encoder started, if they have one. `encoder` is where it now lies."""
    if not (own := filters.encoder):
        _refuse(encoder, device, "texture")
        return filters
    return replace(filters, encoder=start(own.moved(encoder) if encoder else own, device))


def ready(model: Model, encoder: str | None = None, device: str | None = None) -> Model:
    """The same for a model of any system."""
    if isinstance(model, TextureModel):
        return replace(model, filters=started(model.filters, encoder, device))
    _refuse(encoder, device, model.system)
    return model


def _refuse(encoder: str | None, device: str | None, system: str) -> None:
    if encoder or device:
        raise KcatError(f"--{'encoder' if encoder else 'device'} does not apply to {system}")
