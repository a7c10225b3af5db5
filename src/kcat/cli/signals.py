"""The signals that ask a live command to finish."""

import signal
from collections.abc import Callable
from typing import Any

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def on_endings(handler: Callable[[int, Any], None]) -> dict[signal.Signals, Any]:
    """Returns the earlier handlers. A signal that is ignored stays so, as under nohup."""
    heeded = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in heeded}
