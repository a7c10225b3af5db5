from pathlib import Path

from kcat.core.corpus import Span
from kcat.report.review.order import in_time_order, is_ranked, most_useful_first


def span(name, onset, label, confidence):
    return Span(name, Path("/", name), label, onset, onset + 1, confidence=confidence)


def test_classes_take_turns_with_the_doubtful_first():
    rows = [("a", 0.9), ("a", 0.2), ("a", 0.3), ("b", 0.8), ("b", 0.1)]
    spans = [span("x", at, *row) for at, row in enumerate(rows)]
    assert [s.confidence for s in most_useful_first(spans)] == [0.1, 0.2, 0.3, 0.8, 0.9]
    assert [s.label for s in most_useful_first(spans)] == list("baaba")


def test_one_doubtful_recording_does_not_take_every_turn():
    spans = [span("x", at, "a", 0.5 + at / 100) for at in range(8)] + [span("y", 0, "a", 0.9)]
    assert "".join(s.name for s in most_useful_first(spans)) == "xxxyxxxxx"


def test_ties_are_spread_whatever_the_order_given():
    spans = [span(name, at, "a", None) for name in "xy" for at in range(20)]
    ordered = most_useful_first(spans)
    assert ordered == most_useful_first(spans[::-1])
    assert all(
        {a.name, b.name} == {"x", "y"} for a, b in zip(ordered[::2], ordered[1::2], strict=True)
    )
    assert max(s.onset for s in ordered[:8]) > 10


def test_only_a_table_by_confidence_and_not_by_time_is_ranked():
    assert is_ranked([span("x", 5, "a", 0.9), span("x", 1, "a", 0.8)])
    assert not is_ranked([span("x", 1, "a", 0.9), span("x", 5, "a", 0.8)])
    assert not is_ranked([span("x", 5, "a", 1.0), span("x", 1, "a", 1.0)])


def test_saved_events_are_in_time_order_across_their_class_folders():
    names = ["tap/2027-01-06T07-00.wav", "door/2027-01-06T08-00.wav", "tap/2027-01-06T09-00.wav"]
    assert [s.name for s in in_time_order(span(n, 0, "a", 1) for n in sorted(names))] == names
