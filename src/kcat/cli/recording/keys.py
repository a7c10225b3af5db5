"""Single keys from the terminal, with no echo and no waiting."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import os
    import signal
    import termios

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        """Yields a function that gives the keys pressed since it was last called."""
        terminal = sys.stdin.fileno()
        before, single = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        single[3] &= ~(termios.ICANON | termios.ECHO)
        single[6][termios.VMIN] = single[6][termios.VTIME] = 0

        def take_over(*_: object) -> None:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, single)

        take_over()
        handler = signal.signal(signal.SIGCONT, take_over)  # after Ctrl-Z, the shell had its way
        try:
            yield lambda: os.read(terminal, 64).decode("latin-1")
        finally:
            signal.signal(signal.SIGCONT, handler)
            with suppress(termios.error):  # the terminal was closed
                termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
