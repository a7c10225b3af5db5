"""Matching the names that different tools and tables give to one recording, or to one class."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from kcat.core.errors import KcatError, some

STANDARD_INPUT, MICROPHONE = "-", "microphone"
"""The names of live recordings."""
SYNTHETIC_NOTE, SIMULATED_NOTE = "SYNTHETIC.md", "SIMULATED.md"
"""The files with which `synth` and `mix` mark their folders."""

_SYMBOL = 2
"""Labels this short are a notation, as for notes of a song, in which case can matter."""
_UNFIT = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^[.]|[. ]$|%(?=[0-9A-F]{2})')
"""What some file system forbids in a name or hides, and what would be read as an escape."""
_ESCAPED = re.compile(r"%(?:[01][0-9A-F]|2[025AEF]|3[ACEF]|[57]C)")


def folded(label: str) -> str:
    """A label without case or spaces."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split())


def class_key(label: str) -> str:
    """What all spellings of one class have in common."""
    return key if len(key := folded(label)) > _SYMBOL else label


def respellings(labels: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The `known` name of each label that is another spelling of one. The first such name wins."""
    names = dict.fromkeys(known)
    by_key = {class_key(name): name for name in reversed(names)}
    others = {label: class_key(label) for label in labels if label not in names}
    return {label: by_key[key] for label, key in others.items() if key in by_key}


def folder_of_class(label: str) -> str:
    """The name of a class's folder. What no name can hold is written as in a URL: `a%2Fb`."""
    return _UNFIT.sub(lambda found: f"%{ord(found[0]):02X}", label)


def class_of_folder(name: str) -> str:
    return _ESCAPED.sub(lambda found: unquote(found[0]), name)


class NameIndex:
    """Finds a name exactly, or else the only one that ends in it, or the longest it ends in."""

    def __init__(self, names: Iterable[str], origin: str) -> None:
        self._names = dict.fromkeys(names)
        self._origin = origin

    def find(self, name: str) -> str | None:
        """The indexed name that `name` means, or None. An ambiguous name is an error."""
        if name in self._names:
            return name
        parts = _parts(name)
        shorter = filter(None, (self._by_parts.get(parts[at:]) for at in range(1, len(parts))))
        found = self._by_parts.get(parts) or [*self._by_suffix.get(parts, []), *next(shorter, [])]
        if len(found) > 1:
            raise KcatError(f"'{name}' is ambiguous: {self._origin} has {some(found)}")
        return found[0] if found else None

    @cached_property
    def _by_parts(self) -> dict[tuple[str, ...], list[str]]:
        index: dict[tuple[str, ...], list[str]] = {}
        for name in self._names:
            index.setdefault(_parts(name), []).append(name)
        return index

    @cached_property
    def _by_suffix(self) -> dict[tuple[str, ...], list[str]]:
        index: dict[tuple[str, ...], list[str]] = {}
        for parts, names in self._by_parts.items():
            for at in range(1, len(parts)):
                index.setdefault(parts[at:], []).extend(names)
        return index


def _parts(name: str) -> tuple[str, ...]:
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))
