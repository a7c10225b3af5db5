"""Finding an encoder's weights, on the Hugging Face hub or in a folder. Only tensors are read."""

import hashlib
import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kcat.core.errors import KcatError
from kcat.core.options import option

if TYPE_CHECKING:
    from torch import Tensor

log = logging.getLogger(__name__)

_FILE = "model.safetensors"


class Weights(NamedTuple):
    tensors: dict[str, "Tensor"]
    digest: str
    """SHA-256 of the encoder's tensors. The decoder's are never read."""


def locate(name: str, revision: str | None = None) -> tuple[Path, str | None]:
    """The file of weights and, if it is the hub's, its commit. A known commit needs no network."""
    if not all(map(find_spec, ("torch", "safetensors", "huggingface_hub"))):
        raise KcatError(
            "the pretrained system needs an extra: in kcat's folder, run bin/setup pretrained, "
            "or pip install '.[pretrained]'"
        )
    if revision is None and (Path(name).exists() or name.startswith(("/", "."))):
        if not (path := Path(name, _FILE)).is_file():
            raise KcatError(
                f"{name}: not a folder with a {_FILE}; give one with {option('encoder')}"
            )
        return path, None

    import huggingface_hub

    try:
        if not huggingface_hub.try_to_load_from_cache(name, _FILE, revision=revision):
            log.info("Fetching %s from the Hugging Face hub", name)
        path = Path(huggingface_hub.hf_hub_download(name, _FILE, revision=revision))
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        raise KcatError(
            f"{name}: not in the cache, and the Hugging Face hub does not supply it; check the "
            f"name and the network, or give {option('encoder')} a folder with its {_FILE}"
        ) from error
    except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError) as error:
        raise KcatError(
            f"{name}: neither a folder nor a model on the Hugging Face hub with a {_FILE} "
            f"({str(error).splitlines()[0]})"
        ) from error
    return path, path.parent.name


def read(path: Path, prefix: str) -> Weights:
    """The tensors whose names start with `prefix`, named without it."""
    status = path.stat()
    return _read(path, prefix, (status.st_mtime_ns, status.st_size))


@cache
def _read(path: Path, prefix: str, _version: tuple[int, int]) -> Weights:
    import safetensors
    import torch

    try:
        with safetensors.safe_open(path, "pt") as file:
            names = sorted(name for name in file.keys() if name.startswith(prefix))  # noqa: SIM118
            tensors = {name.removeprefix(prefix): file.get_tensor(name) for name in names}
    except safetensors.SafetensorError as error:
        raise KcatError(f"{path}: a truncated or damaged safetensors file: {error}") from error
    digest = hashlib.sha256()
    for tensor in tensors.values():
        digest.update(tensor.view(torch.uint8).numpy())
    return Weights(tensors, digest.hexdigest())
