"""Finding the file of an encoder's weights, in a folder or on the Hugging Face hub."""

import logging
from pathlib import Path

from kcat.core.errors import KcatError, first_line
from kcat.core.options import option

log = logging.getLogger(__name__)

_FILE = "model.safetensors"
_DAY = 86_400


def locate(name: str, revision: str | None = None) -> tuple[Path, str | None]:
    """The file of weights and, if it is the hub's, its commit. A known commit needs no network."""
    folder = Path(name)
    if revision is None and (folder.exists() or folder.anchor or name.startswith(".")):
        if not (path := folder / _FILE).is_file():
            raise KcatError(
                f"{name}: not a folder with a {_FILE}; give one with {option('encoder')}"
            )
        return path, None
    path = _fetched(name, revision)
    return path, path.parent.name


def _fetched(name: str, revision: str | None) -> Path:
    instead = f"give {option('encoder')} a folder with its {_FILE}"
    try:
        from huggingface_hub import constants, errors, hf_hub_download
    except ImportError as error:
        raise KcatError(
            f"{name}: the Hugging Face hub needs an extra: in kcat's folder, run bin/setup "
            f"pretrained, or pip install '.[pretrained]'; or {instead}"
        ) from error

    # A timeout of years, as some set to mean none, overflows in the hub's HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
    try:
        found = hf_hub_download(name, _FILE, revision=revision, dry_run=True)
    except errors.LocalEntryNotFoundError as error:
        raise KcatError(
            f"{name}: not in the cache, and the Hugging Face hub does not supply it; check the "
            f"name and the network, or {instead}"
        ) from error
    except Exception as error:
        raise KcatError(
            f"{name}: neither a folder nor a model on the Hugging Face hub with a {_FILE} "
            f"({first_line(error)})"
        ) from error
    if found.will_download:
        log.info("Fetching %s, %.0f MB, from the Hugging Face hub", name, found.file_size / 1e6)
    # The hub warns twice of each of its retries, and a failure ends in one message anyway.
    retries = logging.getLogger("huggingface_hub.file_download")
    level = retries.level
    retries.setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(name, _FILE, revision=revision))
    except Exception as error:  # the hub passes on those of whichever transport it uses
        raise KcatError(
            f"{name}: the download failed ({first_line(error)}); run the command again, or "
            f"{instead}"
        ) from error
    finally:
        retries.setLevel(level)
