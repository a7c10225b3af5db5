"""Progress of long work. The library reports it; only the command line draws it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]


def silent(what: str, total: float | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)


_display: Display = silent


def show_with(display: Display) -> None:
    global _display
    _display = display


@contextmanager
def task(what: str, total: float | None) -> Iterator[Advance]:
    """Yields a function to call with each amount of work done. Nested tasks are not shown."""
    display = _display
    show_with(silent)
    try:
        with display(what, total) as advance:
            yield advance
    finally:
        show_with(display)
