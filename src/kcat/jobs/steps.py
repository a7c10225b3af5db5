"""A command as numbered steps, whose results lie in a folder that a cluster's nodes share.

A closure cannot be sent to another machine, so each task runs the whole command again. It takes
earlier steps' results from the folder, and so arrives at its own step with the same closure.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

TASK = "KCAT_TASK"
"""The variable that makes a process a task. It holds the path of the step's `Plan`."""


class Plan(NamedTuple):
    """What one array is to do."""

    what: str
    total: int
    shares: list[list[int]]
    """The indices of each task's items."""


class Outcome(NamedTuple):
    result: Any
    messages: list[tuple[int, str]]
    """What the job logged, with its level."""


class Steps(ABC):
    """What the submitting process and its tasks agree on: each step's folder, and its files."""

    def __init__(self, folder: Path) -> None:
        self._parent, self._count = folder, 0

    @abstractmethod
    def run(self, function: Callable[[Any], Any], items: Sequence[Any], what: str) -> list[Any]: ...

    @abstractmethod
    def once(self, function: Callable[[], Any]) -> Any: ...

    def scratch(self) -> Path:
        """It lasts until the whole command succeeds, as stored results may point into it."""
        folder = self._next()
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _next(self) -> Path:
        self._count += 1
        return self._parent / f"step{self._count}"

    def _within(self, step: Path, function: Callable[[], Any]) -> Any:
        """Steps inside a step count on their own, so that skipping it renumbers no other."""
        outer = self._parent, self._count
        self._parent, self._count = step, 0
        try:
            return function()
        finally:
            self._parent, self._count = outer


def folder_name(digest: str) -> str:
    return f".kcat-{digest[:16]}"


def result_file(step: Path, index: int) -> Path:
    return step / f"{index}.npz"
