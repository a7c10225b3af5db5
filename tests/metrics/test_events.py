import tracemalloc
import warnings

import numpy as np
import pytest

from kcat.core.corpus import Event
from kcat.metrics import matching
from kcat.metrics.events import Count, EventCounts, count_events, count_recordings


def random_events(rng, most, seconds=6):
    """On a grid of 50 ms and dense, so that borders coincide and partners are contested."""
    starts = rng.integers(0, seconds * 20, rng.integers(most))
    return [
        Event(start / 20, (start + rng.integers(1, 30)) / 20, str(rng.choice(["a", "b", "c"])))
        for start in starts
    ]


def assert_equals_sed_eval(recordings, collar=0.2, onset_only=False):
    with warnings.catch_warnings(action="ignore"):
        from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    labels = sorted({event.label for pair in recordings for side in pair for event in side})
    segments = SegmentBasedMetrics(labels, time_resolution=1.0)
    events = EventBasedMetrics(labels, t_collar=collar, evaluate_offset=not onset_only)
    ours = EventCounts()
    for pair in recordings:
        ours += count_events(*pair, collar=collar, onset_only=onset_only)
        rows = [
            [{"onset": e.onset, "offset": e.offset, "event_label": e.label} for e in side]
            for side in pair
        ]
        segments.evaluate(*rows)
        events.evaluate(*rows)
    assert ours.segment_f1 == pytest.approx(segments.overall_f_measure()["f_measure"])
    assert ours.measures["SEGMENT_ER"] == pytest.approx(segments.overall_error_rate()["error_rate"])
    assert ours.event_f1 == pytest.approx(events.overall_f_measure()["f_measure"])
    for label, counts in ours.classes.items():
        assert counts[Count.HIT_EVENTS] == events.class_wise[label]["Ntp"]
        assert counts[Count.HIT_SEGMENTS] == segments.class_wise[label]["Ntp"]


@pytest.mark.parametrize("onset_only", [False, True])
@pytest.mark.parametrize("collar", [0.2, 0.6])
@pytest.mark.parametrize("listed_pairs", [matching._LISTED_PAIRS, 0])
def test_random_cases_equal_sed_eval(monkeypatch, collar, onset_only, listed_pairs):
    monkeypatch.setattr(matching, "_LISTED_PAIRS", listed_pairs)
    rng = np.random.default_rng(0)
    recordings = [(random_events(rng, 35), random_events(rng, 35)) for _ in range(10)]
    assert_equals_sed_eval(recordings, collar, onset_only)


@pytest.mark.parametrize(
    "files",
    [
        ("office_snr0_high_v2.txt", "office_snr0_high_v2_detected.txt"),
        ("street_fold1_reference.txt", "street_fold1_detected.txt"),
    ],
)
def test_sed_evals_own_examples(data, files):
    recordings = {}
    for side, file in enumerate(files):
        for line in (data / "sed-eval" / file).read_text().splitlines():
            *name, onset, offset, label = line.strip().split("\t")
            pair = recordings.setdefault(tuple(name[:1]), ([], []))
            pair[side].append(Event(float(onset), float(offset), label))
    assert_equals_sed_eval(list(recordings.values()))


def test_the_worked_example_after_figures_4_4_and_4_5():
    # B is excused from 2 to 3, where A is rightly named, and missed from 3 to 4.
    reference = [Event(0, 3, "A"), Event(2, 7, "B")]
    hypothesis = [Event(1, 4, "A"), Event(4, 9, "B")]
    counts = count_events(reference, hypothesis)
    assert counts.classes["A"].capture == pytest.approx(2 / 3)
    assert counts.classes["B"].capture == pytest.approx(3 / 4)
    assert (counts.ca1, counts.capture, counts.foverlap) == pytest.approx((5 / 8, 5 / 7, 2 / 3))


@pytest.mark.parametrize("seed", range(20))
def test_time_measures_equal_counting_on_a_grid(seed):
    rng = np.random.default_rng(seed)
    pairs = [(random_events(rng, 10), random_events(rng, 10)) for _ in range(3)]
    roll = np.zeros((2, len(pairs), 3, 150), bool)
    false_alarms = 0
    for recording, pair in enumerate(pairs):
        for side, events in enumerate(pair):
            for e in events:
                cells = recording, "abc".index(e.label), slice(*round_to_grid(e))
                roll[side][cells] = True
                false_alarms += side == 1 and not roll[0][cells].any()
    present, heard = roll
    hit = present & heard
    wanted = hit | present & ~hit.any(axis=1, keepdims=True)

    counts, by_recording = count_recordings(*zip(*pairs, strict=True))
    assert counts.ca1 == pytest.approx(hit.sum() / heard.sum())
    assert counts.capture == pytest.approx(hit.sum() / wanted.sum())
    assert counts.false_alarms == false_alarms
    for label, of_class in counts.classes.items():
        at = "abc".index(label)
        assert of_class.capture == pytest.approx(hit[:, at].sum() / max(wanted[:, at].sum(), 1))
    assert by_recording == pytest.approx(np.array([count_events(*pair).total for pair in pairs]))


def round_to_grid(event):
    return round(event.onset * 20), round(event.offset * 20)


def test_matching_is_optimal_where_greedy_is_not():
    reference = [Event(1.0, 2.0, "a"), Event(1.1, 1.5, "a")]
    hypothesis = [Event(1.0, 1.6, "a"), Event(1.1, 2.3, "a")]
    assert count_events(reference, hypothesis).event_f1 == 1


def test_crowded_events_are_matched_as_if_every_pair_were_listed(monkeypatch):
    rng = np.random.default_rng(0)
    onsets, lengths = rng.uniform(0, 4, (2, 600)), rng.uniform(0.05, 1, (2, 600))
    sides = [
        list(map(Event, *times, "a" * 600)) for times in zip(onsets, onsets + lengths, strict=True)
    ]
    listed = count_events(*sides)[Count.HIT_EVENTS]
    monkeypatch.setattr(matching, "_LISTED_PAIRS", 0)
    assert 500 < count_events(*sides)[Count.HIT_EVENTS] == listed < 600


def test_events_that_start_together_take_little_memory():
    reference = [Event(1, 2 + n / 1e5, "a") for n in range(4000)]
    hypothesis = reference[:3000] + [Event(1, 9, "a")] * 1000
    tracemalloc.start()
    counts = count_events(reference, hypothesis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts.event_f1 == 0.75
    assert peak < 16e6  # a byte for each pair


def test_others_and_silence_earn_nothing():
    reference = [Event(0, 5, "others"), Event(5, 6, "a")]
    for hypothesis in ([], [Event(0, 6, "others")]):
        counts = count_events(reference, hypothesis)
        assert counts.measures == dict.fromkeys(counts.measures, 0) | {"SEGMENT_ER": 1}
        assert list(counts.classes) == ["a"]
    assert count_events([], []).measures == EventCounts().measures
    assert count_events([], [Event(0, 1, "a")]).measures["SEGMENT_ER"] == np.inf
