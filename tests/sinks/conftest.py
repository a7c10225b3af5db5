from datetime import datetime, timedelta, timezone

import pytest

from kcat.decode.rules import Change
from kcat.sinks.base import Notice

NOON = datetime(2027, 1, 6, 12, tzinfo=timezone(timedelta(hours=1)))


@pytest.fixture
def notice():
    """A start or, with an offset, an end, in a stream that began at noon."""

    def make(label, onset, offset=None):
        change = Change("start" if offset is None else "end", label, onset, offset, 0.9)
        return Notice(change, NOON + timedelta(seconds=onset))

    return make
