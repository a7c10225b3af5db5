from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core.corpus import Corpus, Span, merge_overlaps


def merged(*rows):
    spans = tuple(Span("a.wav", None, *row) for row in rows)
    return [(span.label, span.times) for span in merge_overlaps(Corpus(spans)).spans]


def test_spans_that_only_touch_or_differ_in_class_stay_apart():
    rows = ("x", 0, 2), ("y", 1, 3), ("x", 1, 1.5), ("x", 1.8, 4), ("x", 4, 5), ("z", 6, 6)
    expected = [("x", (0, 4)), ("y", (1, 3)), ("x", (4, 5)), ("z", (6, 6))]
    assert merged(*rows, *rows) == expected
    assert merged(("x",), ("x",), ("x", 0, 1)) == [("x", None)]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from("xy"), st.integers(0, 20), st.integers(1, 5))))
def test_each_labelled_second_counts_once(rows):
    covered = {(label, t) for label, start, length in rows for t in range(start, start + length)}
    spans = merged(*((label, start, start + length) for label, start, length in rows))
    assert sorted((label, t) for label, times in spans for t in range(*times)) == sorted(covered)
