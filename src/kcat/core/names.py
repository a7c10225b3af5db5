"""Matching the names that different tools and tables give to one recording."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property

from kcat.core.errors import KcatError, some


class NameIndex:
    """Finds a name exactly, or else the only one of which it is a path suffix, or the reverse."""

    def __init__(self, names: Iterable[str], origin: str) -> None:
        self._names = dict.fromkeys(names)
        self._origin = origin

    def find(self, name: str) -> str | None:
        """The indexed name that `name` means, or None. An ambiguous name is an error."""
        if name in self._names:
            return name
        parts = _parts(name)
        found = self._by_parts.get(parts) or [
            *self._by_suffix.get(parts, []),
            *(known for at in range(1, len(parts)) for known in self._by_parts.get(parts[at:], [])),
        ]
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
