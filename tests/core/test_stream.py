import numpy as np
import pytest
import toy

from kcat.core.stream import Chain, History, Primed, Repeated, Windowed, through, whole


def numbered(count):
    return np.arange(count, dtype=np.float32)[:, None]


def in_pieces(stream, rows):
    return np.concatenate(list(through(stream, toy.cut(rows, np.random.default_rng(0), 15))))


@pytest.mark.parametrize("count", [1, 5, 8, 41])
def test_a_primed_stream_begins_with_its_past_and_gives_no_more_rows(count):
    def stream():
        """The first row of each step of two, less that of the step before."""
        firsts = Windowed(lambda rows: rows[::2], step=2)
        return Chain(firsts, Windowed(lambda rows: np.diff(rows, axis=0, prepend=-99), before=1))

    def past(start):
        return start.max(axis=0, keepdims=True).repeat(8, axis=0)

    rows = numbered(count) ** 2
    expected = whole(stream(), np.concatenate([past(rows[:8]), rows]))[4:]
    assert len(expected) == -(-count // 2)
    np.testing.assert_array_equal(in_pieces(Primed(stream(), past, 8, 2), rows), expected)


def test_every_row_is_repeated():
    rows = numbered(20)
    np.testing.assert_array_equal(in_pieces(Repeated(3), rows), rows.repeat(3, axis=0))


def test_a_history_keeps_its_numbering_as_it_forgets():
    history, rows = History(), numbered(30)
    np.testing.assert_array_equal(in_pieces(history, rows), rows)
    history.forget(12.5)
    np.testing.assert_array_equal(history.rows(12, 20), rows[12:20])
    history.forget(np.inf)
    list(history.push(rows))
    np.testing.assert_array_equal(history.rows(30, history.stop), rows)
