import json

import numpy as np
import pytest
import soxr
import toy

import kcat as api
from kcat.data import source
from kcat.decode.clips import Classifier
from kcat.io.archive import SCORES, Archive
from kcat.systems.registry import load_model


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("system", ["gmm-base", "erg2-base", "fwd3-ica1"])
def test_a_model_of_clips_finds_events_and_hears_silence_as_none(
    kcat, toy_model, toy_stream, system
):
    found = kcat("decode", toy_model(system), toy_stream[0], "--continuous").stdout
    toy.assert_near(toy.events(found), toy_stream[1])


@pytest.mark.parametrize("system", ["knn-bands", "gmm-mfcc"])
def test_a_scene_model_gives_a_steady_timeline_with_no_gaps(kcat, tmp_path, system):
    places = [(0, 6, "hum"), (6, 12, "hiss")]
    for _, _, label in places:
        toy.write(tmp_path / "c" / label / "a.wav", toy.recording([(0, 6, label)], 6, 0))
    samples = toy.recording(places, 12, 1)
    if system == "knn-bands":  # votes are bounded, so even the clearest blip cannot tip them
        samples[16_000:24_000] = samples[-8000:]
    toy.write(tmp_path / "walk.wav", samples)
    kcat("train", "c", "m.h5", "--system", system, "--rate", toy.RATE)
    found = toy.events(kcat("decode", "m.h5", "walk.wav", "--continuous").stdout)
    toy.assert_near(found, places, 0.1)


@pytest.mark.parametrize("options", [(), ("--n-best", 2), ("--continuous",)])
def test_an_archive_decodes_as_its_audio_does(kcat, toy_model, toy_clips, toy_archive, options):
    expected = kcat("decode", toy_model(), toy_clips, *options).stdout
    assert kcat("decode", toy_model(), toy_archive, *options).stdout == expected


def test_runners_up_are_ranked_and_share_the_confidence(kcat, toy_model, toy_tests):
    for row in toy.rows(kcat("decode", toy_model("knn-bands"), toy_tests, "--n-best", 9).stdout):
        confidences = [float(row[f"confidence{rank}"]) for rank in ("", 2, 3)]
        assert {row[f"label{rank}"] for rank in ("", 2, 3)} == set(toy.CLASSES)
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("suffix", [".flac", ".mp3"])
def test_spans_are_cut_exactly_from_one_pass(kcat, toy_model, tmp_path, monkeypatch, suffix):
    spans = [(at / 10, (at + 1) / 10, toy.CLASSES[at % 3]) for at in range(300)]
    audio = toy.write(tmp_path / f"long{suffix}", toy.recording(spans, 30, 0))
    spans = [(round(on + 0.02, 2), round(off - 0.02, 2), label) for on, off, label in spans]
    rows = [(audio.name, onset, offset, "unknown") for onset, offset, _ in spans]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label", rows)
    model, opened, read = toy_model("auto-cepstra"), [], source.read_blocks
    monkeypatch.setattr(source, "read_blocks", lambda p, **k: opened.append(p) or read(p, **k))
    found = toy.rows(kcat("decode", model, table).stdout)
    assert [(float(r["onset"]), float(r["offset"]), r["label"]) for r in found] == spans
    assert len(opened) == 1


def test_spans_may_overlap_be_empty_or_touch_the_end(kcat, toy_model, toy_stream, tmp_path):
    spans = [(0.5, 1.2, "beep"), (0.8, 0.801, "beep"), (1, 2.6, "hiss"), (4.998, 5.01, "beep")]
    rows = [(toy_stream[0], *span) for span in spans]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label", rows)
    kcat("decode", toy_model("knn-bands"), table, "-o", "hyp.tsv")
    assert toy.labels((tmp_path / "hyp.tsv").read_text())[:2] == ["beep", "beep"]
    assert json.loads(kcat("score", table, "hyp.tsv", "--json").stdout)["ACC"] >= 0.5


@pytest.mark.parametrize("label", toy.CLASSES)
def test_the_same_sound_in_another_form_gets_the_same_label(kcat, toy_model, tmp_path, label):
    samples = toy.clip(label, 50)
    for name in "a.flac", "a.aiff", "a.ogg", "a.mp3":
        toy.write(tmp_path / name, samples)
    for subtype in "PCM_U8", "PCM_24", "FLOAT":
        toy.write(tmp_path / f"{subtype}.wav", samples, subtype=subtype)
    toy.write(tmp_path / "fast.wav", soxr.resample(samples, toy.RATE, 44_100), 44_100)
    toy.write(tmp_path / "stereo.wav", np.column_stack([samples, samples]))
    toy.write(tmp_path / "dead.wav", np.column_stack([0 * samples, samples]))
    toy.write(tmp_path / "offset.wav", samples + 0.3)
    found = toy.rows(kcat("decode", toy_model(), tmp_path).stdout)
    assert [row["filename"] for row in found if row["label"] != label] == []
    assert len(found) == 11


def test_a_channel_can_be_picked(kcat, toy_model, tmp_path):
    toy.write(tmp_path / "a.wav", np.column_stack([toy.clip("hum", 9), toy.clip("beep", 9)]))
    answers = [kcat("decode", toy_model(), "a.wav", "--channel", at).stdout for at in (0, 1)]
    assert list(map(toy.labels, answers)) == [["hum"], ["beep"]]
    kcat("extract-feats", "a.wav", "f.h5", "--rate", toy.RATE)
    assert "not of channel 1" in kcat("decode", toy_model(), "f.h5", "--channel", 1).stderr


def test_each_span_is_judged_on_exactly_its_frames(toy_model, monkeypatch):
    class ClipScorer(list):
        def push(self, frames):
            self.extend(frames)

        def finish(self):
            return self

    model = load_model(toy_model())
    monkeypatch.setattr(type(model), "clip_scorer", lambda self: ClipScorer())
    monkeypatch.setattr(Classifier, "rank", lambda self, verdict: verdict)
    spans = [(0, 0.5), (0.104, 0.306), (0.2, 0.201), (0.5, 1), (0.998, 1)]
    blocks = toy.cut(np.arange(100), np.random.default_rng(0), 30)
    expected = range(50), range(10, 31), [20], range(50, 100), [99]
    assert Classifier(model).classify(filter(len, blocks), spans) == list(map(list, expected))


def test_a_grammar_forbids_what_it_does_not_list(kcat, toy_model, toy_stream, tmp_path):
    def heard(*rules):
        grammar = toy.write_table(tmp_path / "g.tsv", "from to", rules)
        options = "--continuous", "--grammar", grammar
        found = toy.events(kcat("decode", toy_model(), toy_stream[0], *options).stdout)
        return [label for *_, label in found]

    assert heard(("beep", "hiss"), ("hiss", "hum")) == ["beep", "hiss", "hum", "beep"]
    assert set(heard(("<start>", "beep"), ("beep", "beep"))) == {"beep"}


def test_bigrams_are_counted_with_overlaps_of_one_class_once(kcat, tmp_path):
    events = [(0, 1, "a"), (0.5, 1, "a"), (2, 3, "b"), (3, 4, "others"), (4, 5, "a"), (6, 7, "a")]
    rows = [("x.wav", *event) for event in events]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset event_label", rows)
    kcat("estimate-grammar", table, "g.tsv", "--smoothing", 0)
    assert [tuple(row.values()) for row in toy.rows((tmp_path / "g.tsv").read_text())] == [
        ("<start>", "a", "1"),
        ("a", "a", "0.5"),
        ("a", "b", "0.5"),
        ("b", "a", "1"),
    ]


def test_nothing_follows_a_class_that_only_came_last(kcat, toy_model, toy_stream, tmp_path):
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label", [("x", 0, 1, "hum")])
    kcat("estimate-grammar", table, "g.tsv", "--smoothing", 0)
    found = kcat("decode", toy_model(), toy_stream[0], "--continuous", "--grammar", "g.tsv").stdout
    assert [label for *_, label in toy.events(found)] == ["hum"]


def test_a_short_latency_does_not_make_the_decoder_deaf(kcat, toy_model, toy_stream):
    options = "--continuous", "--max-latency", 0.05, "--penalty", 500
    found = kcat("decode", toy_model(), toy_stream[0], *options).stdout
    toy.assert_near(toy.events(found), toy_stream[1], 0.4)


def test_scores_can_be_saved(kcat, toy_model, toy_stream, tmp_path):
    kcat("decode", toy_model(), toy_stream[0], "--continuous", "--scores", "s.h5")
    scores = Archive(tmp_path / "s.h5", SCORES)
    assert scores.classes == toy.CLASSES
    np.testing.assert_allclose(scores.read(0)[[80, 220, 300, 20]], np.eye(4, 3), atol=0.02)
    assert "rows: 500 of 3 values" in kcat("info", "s.h5").stdout


@pytest.mark.parametrize("system", ["erg2-base", "knn-bands"])
def test_a_recording_shorter_than_a_frame_is_of_no_class(kcat, toy_model, tmp_path, system):
    samples = toy.sound("beep", 0.015, np.random.default_rng(0))
    short, model = toy.write(tmp_path / "short.wav", samples), toy_model(system)
    assert toy.labels(kcat("decode", model, short).stdout) == ["others"]
    assert api.load(model).classify(samples, toy.RATE)[0][0] == "others"
    assert api.load(model).detect(samples, toy.RATE, penalty=0) == []


def test_training_names_an_example_shorter_than_a_frame(kcat, tmp_path):
    toy.write_clips(tmp_path / "c", [0])
    toy.write(tmp_path / "c" / "tiny" / "0.wav", toy.clip("hum", 0)[:40])
    rows = [("c/hum/hum0.wav", 0.1, 0.12, "hum"), ("c/hum/hum0.wav", 0.3, 0.31, "tick")]
    toy.write_table(tmp_path / "t.tsv", "filename onset offset label", rows)
    for given, named in ("c", "tiny/0.wav (5 ms)"), ("t.tsv", ": t.tsv:3, c/hum/hum0.wav (10 ms)"):
        said = kcat("train", given, "m.h5", "--system", "gmm-base", *toy.SMALL).stderr
        assert "shorter than one frame of 20 ms" in said
        assert named in said
