import numpy as np
import pytest
import toy

from kcat.core.stream import Chain, History, Past, Primed, Windowed, through, whole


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


def test_the_past_of_a_stream_starts_as_its_first_row():
    past, rows = Past(3), numbered(6) + 1
    joined = [past.joined(block).ravel().tolist() for block in np.split(rows, [1, 5])]
    assert joined == [[1, 1, 1, 1], [1, 1, 1, 2, 3, 4, 5], [3, 4, 5, 6]]


def test_a_history_keeps_its_numbering_as_it_forgets():
    history, rows = History(), numbered(30)
    np.testing.assert_array_equal(in_pieces(history, rows), rows)
    history.forget(12.5)
    np.testing.assert_array_equal(history.rows(12, 20), rows[12:20])
    history.forget(np.inf)
    list(history.push(rows))
    np.testing.assert_array_equal(history.rows(30, history.stop), rows)
