"""A page in one file: its template, style, scripts and data."""

import html
import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from kcat import __version__
from kcat.io.mp3 import MEDIA_TYPE

_SHARED_SCRIPTS = "elements", "player", "spectrogram"


@dataclass(frozen=True)
class Bundle:
    template: str
    style: str
    script: str

    @property
    def policy(self) -> str:
        """A Content Security Policy that allows this style and script, and nothing from outside."""
        return (
            "default-src 'none'; img-src data:; media-src blob:; "
            f"style-src '{_hash(self.style)}'; script-src '{_hash(self.script)}'"
        )

    def html(self, content: dict[str, Any], **texts: str) -> str:
        """The scripts get `content`, and `texts` fill the template's other places."""
        content = content | {"mediaType": MEDIA_TYPE}
        data = json.dumps(content, separators=(",", ":"), allow_nan=False)
        return Template(self.template).substitute(
            {name: html.escape(text) for name, text in texts.items()},
            version=__version__,
            policy=self.policy,
            style=self.style,
            script=self.script,
            data=data.replace("<", r"\u003c"),  # so that no name can close the element
        )


def bundle(package: str, scripts: Sequence[str]) -> Bundle:
    """A package's `page.html`, `page.css` and scripts, after the assets that all pages share."""
    sources = [
        '"use strict";',
        *(_asset(__package__, f"{name}.js") for name in _SHARED_SCRIPTS),
        *(_asset(package, f"{name}.js") for name in scripts),
    ]
    style = _asset(__package__, "base.css") + _asset(package, "page.css")
    return Bundle(_asset(package, "page.html"), style, "\n".join(sources))


def _asset(package: str, name: str) -> str:
    return files(package).joinpath("assets", name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
