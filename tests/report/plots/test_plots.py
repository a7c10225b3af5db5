import json
from xml.etree import ElementTree

import numpy as np
import pytest
import toy
from matplotlib.figure import Figure

from kcat.data.source import FeatureSource
from kcat.metrics.events import MEASURES, Count
from kcat.report.evaluate import evaluate
from kcat.report.plots.confusion import draw_confusion
from kcat.report.plots.filters import banks_of
from kcat.report.plots.lanes import Timeline
from kcat.report.plots.scenes import draw_bars, draw_lengths
from kcat.report.plots.sensitivity import draw_sensitivity
from kcat.report.sweep import SENSITIVITIES, Sweep, sweep
from kcat.systems.base import Decoding
from kcat.systems.registry import load_learned, load_model

ODD = r"$\nope{$ <b>&"


def clips(path, labels):
    return toy.write_table(path, "filename label", [(f"{n}.wav", x) for n, x in enumerate(labels)])


def results(folder, **systems):
    hypotheses = [clips(folder / f"{name}.tsv", labels) for name, labels in systems.items()]
    return evaluate(clips(folder / "ref.tsv", "aaab"), hypotheses)


def texts(svg):
    return [node.text for node in ElementTree.parse(svg).findall(".//{*}text")]


@pytest.fixture
def labelled(toy_stream, tmp_path):
    audio, events = toy_stream
    rows = [(audio, *event) for event in events]
    return toy.write_table(tmp_path / "ref.tsv", "filename onset offset event_label", rows)


def test_confusion_has_labels_down_and_answers_across(tmp_path):
    draw_confusion(figure := Figure(), results(tmp_path, one="abbb")[0])
    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert cells == {(0, 0): "1", (1, 0): "2", (1, 1): "1"}


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_suffix_picks_the_format(kcat, tmp_path, suffix, start):
    table, output = clips(tmp_path / "ref.tsv", [ODD, "b"]), tmp_path / f"figure.{suffix}"
    kcat("plot", "confusion", table, table, "-o", output)
    assert output.read_bytes().startswith(start)


def test_names_stay_text_and_a_figure_repeats_exactly(kcat, tmp_path):
    table = clips(tmp_path / "ref.tsv", [ODD, "b"])
    first, second = tmp_path / "1.svg", tmp_path / "2.svg"
    for output in first, second:
        kcat("plot", "confusion", table, table, "-o", output, "--note", "$2 or $3")
    assert {ODD, "$2 or $3"} <= set(texts(first))
    assert first.read_bytes() == second.read_bytes()


def test_bars_show_the_mean_over_classes_by_feature(tmp_path):
    systems = {"knn-zcr": "aaaa", "gmm-zcr": "abbb", "texture": "aaab"}
    draw_bars(figure := Figure(), results(tmp_path, **systems))
    [axes] = figure.axes
    assert [bar.get_height() for bar in axes.patches] == pytest.approx([1 / 2, 2 / 3, 1])
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["zcr", "texture"]


def test_lengths_are_in_order_of_their_numbers(tmp_path):
    draw_lengths(figure := Figure(), results(tmp_path, **{"a@10": "aaab", "a@2.5": "aaaa"}))
    curve, chance = figure.axes[0].lines
    assert curve.get_xydata().tolist() == [[2.5, 0.5], [10, 1]]
    assert list(chance.get_ydata()) == [0.5, 0.5]


def test_a_filter_is_laid_out_as_the_transform_applies_it(kcat, toy_clips, tmp_path):
    feats, ica = tmp_path / "logmel.h5", tmp_path / "ica.h5"
    kcat("extract-feats", toy_clips, feats, "--type", "logmel", "--rate", toy.RATE)
    kcat("estimate-ica", feats, ica, "--context", 3, "--dimensions", 2)
    transform, (unmixing, _) = load_learned(ica), banks_of(ica)
    patch = np.random.default_rng(0).standard_normal((3, 20))
    response = (transform.apply(patch) - transform.apply(0 * patch))[1]
    np.testing.assert_allclose((unmixing.filters * patch.T).sum(axis=(1, 2)), response, atol=1e-4)
    kcat("plot", "filters", ica, "-o", tmp_path / "ica.svg")
    assert "1 kHz" in texts(tmp_path / "ica.svg")


def test_texture_filters_come_in_a_bank_for_each_patch(kcat, toy_clips, tmp_path):
    feats, filters = tmp_path / "texture.h5", tmp_path / "filters.h5"
    kcat("extract-feats", toy_clips, feats, "--type", "texture")
    kcat("learn-filters", feats, filters, "--scenes")
    banks = banks_of(filters)
    assert banks and all(f": {bank.filters.shape[1]} bands" in bank.title for bank in banks)


def test_the_sweep_equals_decoding_and_scoring(kcat, toy_model, labelled, tmp_path):
    model, found = load_model(toy_model()), tmp_path / "hyp.tsv"
    source = FeatureSource.open([labelled], model.front_end)
    counts = sweep(model, source, Decoding(), collar=0.2, onset_only=False).counts
    assert (counts[0] != counts[-1]).any()
    for at in 0, -1:
        options = "--continuous", "--sensitivity", SENSITIVITIES[at], "-o", found
        kcat("decode", toy_model(), labelled, *options)
        score = json.loads(kcat("score", labelled, found, "--json").stdout)
        for name, measure in MEASURES.items():
            assert measure(counts[at]) == pytest.approx(score[name], abs=1e-3)
    kcat("plot", "sensitivity", toy_model(), labelled, "-o", tmp_path / "sweep.svg")
    assert {"beep, 2 events", "hum, 1 event"} <= set(texts(tmp_path / "sweep.svg"))


def test_the_sweep_counts_misses_and_false_alarms_by_overlap(toy_model, toy_stream, tmp_path):
    # The audio has beeps from 0.5 and 4 s, a hiss from 1.8 s and a hum from 2.6 s.
    events = (0.6, 0.7, "beep"), (1.9, 2.0, "hum"), (2.1, 2.2, "hum"), (2.8, 3.0, "hum")
    rows = [(toy_stream[0], *event) for event in events]
    table = toy.write_table(tmp_path / "ref.tsv", "filename onset offset label", rows)
    model, usual = load_model(toy_model()), SENSITIVITIES.index(0.5)
    swept = sweep(model, FeatureSource.open([table], model.front_end), Decoding())
    assert (swept.classes, swept.hours) == (["beep", "hiss", "hum"], pytest.approx(5 / 3600))
    assert swept.events[usual].tolist() == [1, 0, 3]
    assert swept.misses[usual].tolist() == [0, 0, 2]
    assert swept.false_alarms[usual].tolist() == [1, 1, 0]


def sweep_of(events):
    """Half an hour, in which each step of the sensitivity trades one miss for a false alarm."""
    steps = np.arange(len(SENSITIVITIES))[:, None] + np.zeros(len(events))
    counts, names = np.zeros((len(steps), len(Count))), [f"c{n}" for n in range(len(events))]
    return Sweep(names, 0.5, counts, events + 0 * steps, np.maximum(events - steps, 0), steps)


def test_each_class_has_its_misses_against_false_alarms_an_hour():
    draw_sensitivity(figure := Figure(), "texture", sweep_of(np.array([10, 20, 0])))
    together, _, first, second, absent = figure.axes
    curve, ring = first.lines
    assert curve.get_xydata()[[0, -1]].tolist() == [[0, 1], [20, 0]]
    assert ring.get_xydata().tolist() == [[10, 0.5]]
    assert second.lines[1].get_xydata().tolist() == [[10, 0.75]]
    assert together.lines[1].get_xydata().tolist() == [[30, 2 / 3]]
    assert (first.get_xscale(), first.get_xlim()[0]) == ("symlog", 0)
    assert not absent.lines
    assert "10.0 false alarms an hour" in absent.texts[0].get_text()


def test_one_class_needs_no_panel_and_many_are_cut_to_the_commonest(monkeypatch):
    monkeypatch.setattr("kcat.report.plots.sensitivity._PANELS", 2)
    for events, titles in ([4], ["c0, 4 events"]), ([5, 1, 7], ["c0, 5 events", "c2, 7 events"]):
        draw_sensitivity(figure := Figure(), "texture", sweep_of(np.array(events)))
        shown = [axes.get_title() for axes in figure.axes]
        assert [title for title in shown if title.startswith("c")] == titles


def test_a_timeline_holds_just_its_window(kcat, toy_model, toy_stream, labelled, tmp_path):
    audio, found, scores = toy_stream[0], tmp_path / "hyp.tsv", tmp_path / "scores.h5"
    kcat("decode", toy_model(), labelled, "--continuous", "-o", found, "--scores", scores)
    files = {"reference": labelled, "hypotheses": [found], "scores": scores}
    timeline = Timeline.read(audio, **files, start=2.0, end=3.2)
    assert timeline.classes == ["hiss", "hum"]
    hiss = timeline.probabilities["hiss"]
    assert hiss[:55].mean() > 0.9 > 0.1 > hiss[65:].mean()  # it gives way to the hum at 2.6 s

    output = tmp_path / "timeline.svg"
    for more, key in ((), "confidence, 0 to 1"), (("--scores", scores), "probability, 0 to 1"):
        kcat("plot", "timeline", audio, "--ref", labelled, "--hyp", found, *more, "-o", output)
        assert {*toy.CLASSES, "reference", "hyp", key} <= set(texts(output))


def test_bad_input_is_named_and_leaves_no_file(kcat, toy_model, toy_stream, labelled, tmp_path):
    table, audio, output = clips(tmp_path / "plain.tsv", "ab"), toy_stream[0], tmp_path / "x.png"
    for arguments, message in [
        (("confusion", labelled, labelled), "needs labels of clips"),
        (("lengths", table, table), "SYSTEM@SECONDS"),
        (("filters", toy_model()), "no learned filters"),
        (("timeline", audio, "--start", 9), "nothing lies between"),
        (("timeline", audio, "--ref", table), "does not name"),
        (("sensitivity", toy_model(), audio), "has no labels"),
    ]:
        assert message in kcat("plot", *arguments, "-o", output, fails=True).stderr
    refusal = kcat("plot", "confusion", table, table, "-o", tmp_path / "x.jpg", fails=True)
    assert "must end in .png, .svg, .pdf" in refusal.stderr
    assert not list(tmp_path.glob("x.*"))
