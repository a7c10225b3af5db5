import numpy as np
import pytest
from sed_scores_eval import intersection_based
from sed_scores_eval.base_modules.scores import create_score_dataframe

from kcat.core.corpus import Event
from kcat.metrics.psds import ScoredRecording, psd_rocs, psds

CLASSES = ["a", "b", "c"]
DCASE = {
    "PSDS1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7},
    "PSDS2": {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5},
}


def random_recording(rng, decimals):
    """With few decimals, scores tie, and overlaps fall exactly on the criteria."""
    borders = np.arange(rng.integers(100, 150)) * 3.2
    scores, events = rng.random((len(borders) - 1, len(CLASSES))), []
    for column, label in enumerate(CLASSES):
        for start in rng.choice(np.arange(0, 40, 8), 2, replace=False):
            onset = start + np.round(rng.uniform(0, 2), decimals - 1)
            offset = onset + np.round(rng.uniform(1, 5), decimals - 1)
            events.append(Event(3.2 * onset, 3.2 * offset, label))
            scores[int(onset) : int(offset) + 1, column] += rng.uniform(0, 1)
    return ScoredRecording(scores.round(decimals), borders, borders[-1], events)


def scores_of(recordings, classes=CLASSES):
    return {name: psds([*rocs.values()]) for name, rocs in psd_rocs(recordings, classes).items()}


def assert_equal_to_sed_scores_evals(recordings):
    named = {str(at): recording for at, recording in enumerate(recordings)}
    given = (
        {name: create_score_dataframe(r.scores, r.borders, CLASSES) for name, r in named.items()},
        {name: [(e.onset, e.offset, e.label) for e in r.reference] for name, r in named.items()},
        {name: r.duration for name, r in named.items()},
    )
    for name, curves in psd_rocs(recordings, CLASSES).items():
        overall, by_class, *_ = intersection_based.psds(*given, alpha_st=1, **DCASE[name])
        assert 0 < psds([*curves.values()]) == pytest.approx(overall, abs=1e-9)
        assert overall < 1
        assert {label: psds([curve]) for label, curve in curves.items()} == pytest.approx(by_class)


@pytest.mark.parametrize(("seed", "decimals"), list(enumerate([1, 1, 1, 1, 2, 6])))
def test_psds_equals_sed_scores_evals(seed, decimals):
    rng = np.random.default_rng(seed)
    recordings = [random_recording(rng, decimals) for _ in range(4)]
    quiet = random_recording(rng, decimals)
    assert_equal_to_sed_scores_evals(
        [*recordings, quiet._replace(scores=quiet.scores / 2, reference=[])]
    )


def one_class(scores, *events, step=1.0):
    borders = np.arange(len(scores) + 1) * step
    reference = [Event(*event) for event in events]
    recording = ScoredRecording(np.array(scores)[:, None], borders, borders[-1], reference)
    return scores_of([recording], ["a"])["PSDS1"]


def test_unjudged_time_holds_no_false_positive_and_is_not_in_the_rate():
    scores = np.zeros(360)
    scores[10:20], scores[100:110], scores[300:310] = 0.5, 0.9, 0.9
    event = 10, 20, "a"
    assert one_class(scores, event) == pytest.approx(0.8)  # two in 360 s are 20 an hour
    assert one_class(scores, event, (100.1, 280.1, "?")) == pytest.approx(0.8)  # one in 180 s
    assert one_class(scores, event, (30, np.inf, "?"), (40, 50, "a")) == 1


def test_overlapping_events_of_a_class_are_one():
    assert one_class([1, 1, 1, 0, 0, 0], (0, 2, "a"), (1, 4, "a")) == 1


def test_time_does_not_grow_with_the_product_of_steps_and_events():
    ramp = np.concatenate([np.arange(30_000), np.arange(30_000)[::-1]])
    assert one_class(ramp, *((at, at + 0.9, "a") for at in range(6_000)), step=0.1) == 1
