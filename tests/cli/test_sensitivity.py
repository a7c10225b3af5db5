"""`--sensitivity`, and the `--false-alarms` that it is relative to."""

import effort
import pytest
import toy

from kcat.cli.inputs import decoding_of
from kcat.data.source import FeatureSource
from kcat.decode.events import Decoder
from kcat.metrics.events import count_events
from kcat.metrics.pairing import events_of
from kcat.report.sweep import SENSITIVITIES, sweep
from kcat.systems.base import Decoding
from kcat.systems.registry import load_model


@pytest.mark.parametrize(
    ("given", "usual", "by_class"),
    [
        ([], 0.5, {}),
        (["0.7"], 0.7, {}),
        (["kettle=0.9"], 0.5, {"kettle": 0.9}),
        (["a=b=.9", "0.2", "door, front = 0.1"], 0.2, {"a=b": 0.9, "door, front": 0.1}),
        (["a=0.1", "A=0.2", "0.7=0.3"], 0.5, {"a": 0.1, "A": 0.2, "0.7": 0.3}),
    ],
)
def test_a_sensitivity_is_for_all_classes_or_for_one(given, usual, by_class):
    assert decoding_of(given, beam=9) == Decoding(usual, by_class, beam=9)


def test_one_class_changes_and_the_others_stay(kcat, toy_model, toy_stream):
    options = "--continuous", "--sensitivity", "beep=1e-300"
    found = toy.events(kcat("decode", toy_model(), toy_stream[0], *options).stdout)
    assert "beep" not in [label for *_, label in found]
    assert {"hiss", "hum"} <= {label for *_, label in found}


@pytest.fixture(scope="module")
def verified(kcat, toy_clips, tmp_path_factory):
    """A texture model, and what its training printed."""
    folder = tmp_path_factory.mktemp("verified")
    feats, filters, model = (folder / f"{name}.h5" for name in ("feats", "filters", "model"))
    kcat("extract-feats", toy_clips, feats, "--type", "texture")
    kcat("learn-filters", feats, filters)
    stage = "train-texture", feats, feats, filters, model, "--false-alarms"
    assert "must be a number above 0" in kcat(*stage, -1, fails=True).stderr
    with effort.modest():
        return model, kcat(*stage, 2.5).stdout


def test_the_false_alarms_reach_the_summary_and_the_model(kcat, verified):
    model, summary = verified
    rows = [line.split() for line in summary.splitlines()[2:5]]
    assert [row[:2] for row in rows] == [[label, "5"] for label in toy.CLASSES]
    assert all(0 < float(row[3]) <= 2.5 for row in rows)  # toy sounds are distinct, and raise fewer
    assert "2.5 an hour" in kcat("info", model).stdout


def test_one_pass_of_the_sweep_equals_decoding_at_each_sensitivity(verified, tmp_path):
    events = [(0.5 + 2 * at, 1.2 + 2 * at, toy.CLASSES[at % 3]) for at in range(9)]
    noisy = toy.recording(events, 18, seed=1) + toy.recording([], 18, seed=2) * range(144_000) / 2e3
    rows = [(toy.write(tmp_path / "a.wav", noisy), *event) for event in events]
    table = toy.write_table(tmp_path / "ref.tsv", "filename onset offset label", rows)
    model = load_model(verified[0])
    source = FeatureSource.open([table], model.front_end)
    truth = events_of(source.corpus.recordings[0], lambda: None)
    counts = sweep(model, source, Decoding()).counts
    assert (counts[0] != counts[-1]).any()
    for at in 0, 5, -1:
        spans = Decoder(model, Decoding(SENSITIVITIES[at])).decode(source)
        found = source.corpus.with_spans(spans).recordings[0]
        assert counts[at] == pytest.approx(
            count_events(truth, events_of(found, lambda: None)).total
        )
