"""The frames of one long recording, computed by other processes.

Not every format can be entered exactly in its middle. So each process, or lane, reads all of the
audio, and the lanes take turns at the spectra, which are most of the work.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, cycle, zip_longest

from kcat import jobs
from kcat.core.arrays import Floats
from kcat.core.frontend import FrontEnd
from kcat.core.stream import through
from kcat.features import catalogue

_MOST = 4
"""More lanes would gain little, and each repeats the reading."""


def frames_in_lanes(
    read: Callable[[], Iterator[Floats]], front_end: FrontEnd, count: int
) -> Iterator[Floats]:
    """The very blocks that `catalogue.stream` makes of what `read` gives."""
    count = min(count, _MOST)

    def lane(number: int) -> Iterator[list[Floats]]:
        if number:
            logging.disable()  # the first lane tells of the audio's faults
        stream = catalogue.static_stream(front_end)
        is_mine = cycle(turn == number for turn in range(count))
        for samples in read():
            if next(is_mine):
                yield list(stream.push(samples))
            else:
                stream.skip(samples)
        if next(is_mine):
            yield list(stream.flush())

    lanes = [jobs.ahead(partial(lane, number)) for number in range(count)]
    turns = chain.from_iterable(zip_longest(*lanes, fillvalue=[]))
    return through(catalogue.dynamic_stream(front_end), chain.from_iterable(turns))
