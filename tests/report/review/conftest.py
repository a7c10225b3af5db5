import threading
from contextlib import ExitStack

import pytest
import toy

from kcat.report.review.server import ReviewServer
from kcat.report.review.session import Review


@pytest.fixture
def serve(tmp_path):
    """Starts a review of some inputs, whose table is `out.tsv`."""
    with ExitStack() as stack:

        def start(*inputs):
            server = stack.enter_context(ReviewServer(Review.open(inputs, tmp_path / "out.tsv")))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def results(toy_stream, tmp_path):
    """Writes a table of detections in the toy stream."""

    def write(*rows, name="hyp.tsv"):
        header = "filename onset offset event_label confidence"
        return toy.write_table(tmp_path / name, header, [(toy_stream[0], *row) for row in rows])

    return write
