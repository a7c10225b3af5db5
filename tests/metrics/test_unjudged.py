from pathlib import Path

import numpy as np
import pytest

from kcat.core.corpus import Event, Recording, Span
from kcat.metrics.events import Count, count_events, count_recordings
from kcat.metrics.pairing import events_of


def events(*rows):
    return [Event(*row) for row in rows]


def test_times_equal_those_counted_second_by_second():
    rng = np.random.default_rng(0)

    def side(labels):
        onsets, lengths = rng.integers(40, size=8), rng.integers(1, 9, size=8)
        return list(map(Event, onsets, onsets + lengths, rng.choice(labels, 8)))

    def seconds(given, label):
        return {t for e in given if e.label == label for t in range(e.onset, e.offset)}

    pairs = [(side([*"ab?"]), side([*"ab"])) for _ in range(30)]
    _, by_recording = count_recordings(*zip(*pairs, strict=True))
    for (truth, found), counts in zip(pairs, by_recording, strict=True):
        expected = np.zeros(3)
        for label in "ab":
            present, heard = (seconds(s, label) - seconds(truth, "?") for s in (truth, found))
            expected += len(present & heard), len(present), len(heard)
        assert (
            counts[[Count.HIT_TIME, Count.REFERENCE_TIME, Count.HYPOTHESIS_TIME]] == expected
        ).all()
        assert (counts[Count.HIT_SEGMENTS : Count.SEGMENT_ERRORS] == expected).all()


@pytest.mark.parametrize(
    ("detection", "false_alarms"), [((5, 6), 0), ((4.9, 7.1), 0), ((3, 9), 1), ((7, 7.1), 1)]
)
def test_a_detection_is_false_only_for_its_judged_part_and_stays_one_event(detection, false_alarms):
    counts = count_events(events((0, 1, "a"), (5, 7, "?")), events((0, 1, "a"), (*detection, "a")))
    assert counts.false_alarms == counts[Count.HYPOTHESIS_EVENTS] - 1 == false_alarms
    assert list(counts.classes) == ["a"]


def test_an_untimed_question_mark_leaves_only_the_other_rows():
    rows = [("?",), ("a", 1, 1.1), ("others", 5, 6)]
    spans = tuple(Span("r", Path("r"), *row) for row in rows)
    truth = events_of(Recording("r", Path("r"), spans, "r"), lambda: None)
    counts = count_events(truth, events((0, 2, "a"), (4, 8, "a"), (20, 30, "a")))
    assert (counts[Count.HIT_EVENTS], counts.false_alarms) == (1, 1)
    assert counts[Count.HYPOTHESIS_TIME] == pytest.approx(1.1)


def test_a_hypothesis_cannot_excuse_itself():
    assert count_events(events((0, 1, "a")), events((0, 1, "?")))[Count.MISSED_EVENTS] == 1
