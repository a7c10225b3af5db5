"""What one command writes means the same to the next, wherever it is saved."""

import json
import shutil
from pathlib import Path

import pytest
import toy

import kcat as library
from kcat.io.source import read_source

WORDS = [("Beep", "tone"), ("hum", "tone"), ("hiss", "noise"), ("rattle", "clatter")]


@pytest.fixture
def sounds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return toy.write_clips(Path("sounds"), range(2))


def facts(path):
    return [(span.name, span.times, span.label) for span in read_source(path).spans]


def scored(kcat, *arguments):
    return json.loads(kcat("score", *arguments, "--json").stdout)


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "audacity", "raven", "textgrid"])
@pytest.mark.parametrize("command", ["decode", "segment"])
def test_results_never_label_the_folder(kcat, toy_model, sounds, command, format):
    before = facts(sounds), facts(sounds / "hum/hum0.wav")
    output = sounds / f"found.{format}" if format in ("tsv", "csv", "jsonl") else sounds
    inputs = [toy_model(), sounds, "--continuous"] if command == "decode" else [sounds]
    kcat(command, *inputs, "--format", format, "-o", output)
    assert (facts(sounds), facts(sounds / "hum/hum0.wav")) == before
    assert "it holds kcat's own results" in kcat("convert", sounds).stderr


def test_a_track_of_results_is_a_hypothesis_until_it_is_corrected(kcat, toy_model, sounds):
    kcat("convert", sounds, "-o", "ref.tsv")
    kcat("decode", toy_model(), sounds, "--continuous", "--format", "audacity", "-o", sounds)
    assert scored(kcat, "ref.tsv", sounds)["CA1"] == 1
    (sounds / "hum/hum0.wav.txt").write_text("0.2\t0.6\thum\n")
    assert [row for row in facts(sounds) if row[1]] == [("hum/hum0.wav", (0.2, 0.6), "hum")]


@pytest.mark.parametrize("format", ["audacity", "raven", "textgrid"])
@pytest.mark.parametrize("command", ["decode", "segment"])
def test_converted_results_stay_results(kcat, toy_model, sounds, command, format):
    before = facts(sounds)
    kcat("convert", sounds, "-o", "ref.tsv")
    inputs = [toy_model(), sounds, "--continuous"] if command == "decode" else [sounds]
    kcat(command, *inputs, "-o", "hyp.tsv")
    for table in "hyp.tsv", "hyp.tsv", "ref.tsv", "hyp.tsv":  # each replaces the one before
        kcat("convert", table, "--format", format, "-o", ".")
        assert (facts(sounds) == before) == (table == "hyp.tsv")


def test_results_without_their_receipt_are_the_users_labels(kcat, toy_model, sounds):
    clip = sounds / "hum/hum0.wav"
    command = "decode", toy_model(), clip, "--format", "audacity", "-o", sounds / "hum/hum0.txt"
    kcat(*command)
    [receipt] = sounds.rglob(".*")
    assert f"correct it or delete {receipt.name}" in kcat("convert", clip).stderr
    receipt.unlink()
    assert facts(clip) == [(str(clip), (0, 0.8), "hum")]
    assert "would be overwritten" in kcat(*command, fails=True).stderr


def test_a_track_with_confidences_is_results_until_it_is_corrected(kcat, toy_model, sounds):
    clip, track = sounds / "hum/hum0.wav", sounds / "hum/hum0.selections.txt"
    kcat("decode", toy_model(), clip, "--format", "raven", "-o", track)
    assert "correct it or name the file" in kcat("convert", clip).stderr
    track.write_text(track.read_text().replace("\thum\t", "\tfan\t"))
    assert facts(clip) == [(str(clip), (0, 0.8), "fan")]


def test_labels_that_were_converted_to_tracks_stay_labels(kcat, sounds):
    kcat("convert", sounds, "--format", "audacity", "-o", sounds)
    assert {times for _, times, _ in facts(sounds)} == {(0, 0.8)}


@pytest.mark.parametrize("output", ["out/deep/hyp.tsv", "hyp.jsonl", "sounds/hum/hyp.csv"])
def test_results_lead_to_their_audio_and_pair_with_the_reference(kcat, toy_model, sounds, output):
    toy.write(sounds / "beep/hum/hum0.wav", toy.clip("beep", 9))  # its name ends in another's
    files = [recording.path for recording in read_source(sounds).recordings]
    kcat("decode", toy_model(), sounds, "-o", output)
    assert sorted(span.path for span in read_source(Path(output)).spans) == sorted(files)
    assert scored(kcat, sounds, output)["ACC"] == 1


def test_results_from_an_archive_of_links_pair_with_the_reference(kcat, toy_model, sounds):
    for label in toy.CLASSES:
        Path("links", label).mkdir(parents=True)
        Path("links", label, "x.wav").symlink_to((sounds / label / f"{label}0.wav").resolve())
    kcat("extract-feats", "links", "f.h5", "--rate", toy.RATE)
    kcat("decode", toy_model(), "f.h5", "-o", "out/hyp.tsv")
    assert scored(kcat, "links", "out/hyp.tsv")["ACC"] == 1


@pytest.mark.parametrize("name", ["-", "microphone"])
def test_live_results_are_of_the_references_one_recording(kcat, sounds, name):
    header = "filename onset offset event_label"
    live = toy.write_table(Path("live.tsv"), header, [(name, 1, 2, "dog")])
    one = toy.write_table(Path("one.tsv"), header, [("a.wav", 1, 2, "dog")])
    assert scored(kcat, one, live)["EVENT_F1"] == 1
    two = toy.write_table(Path("two.tsv"), header, [("a.wav", 1, 2, "dog"), ("b.wav",)])
    assert "--filename" in kcat("score", two, live, fails=True).stderr


def test_doubtful_labels_stop_only_the_commands_that_use_them(kcat, toy_model, sounds):
    (sounds / "hum/hum0.txt").write_text("0.2\t0.6\tmotor\n")
    assert "could be of the class 'hum'" in kcat("train", sounds, "m.h5", fails=True).stderr
    assert len(toy.rows(kcat("decode", toy_model(), sounds).stdout)) == 6
    kcat("extract-feats", sounds, "f.h5")
    assert read_source(Path("f.h5")).labels == ()


def test_the_folders_dictionary_serves_training_and_scoring(kcat, sounds):
    options = "--system", "gmm-base", *toy.SMALL
    toy.write_table(sounds / "dict.tsv", "variant label", WORDS)
    assert "for want of examples: rattle" in kcat("train", sounds, "m.h5", *options).stderr
    assert library.load("m.h5").classes == ("noise", "tone")
    trained = library.train(sounds, "gmm-base", rate=toy.RATE, gaussians=2, rounds=1, jobs=1)
    assert trained.classes == ("noise", "tone")
    kcat("crossval", sounds, "--folds", 2, "-o", "hyp.tsv", *options)
    assert read_source(Path("hyp.tsv")).labels == ("noise", "tone")
    assert scored(kcat, sounds, "hyp.tsv")["ACC"] == 1
    kcat("convert", sounds, "-o", "variants.tsv")
    assert "hiss" in kcat("score", sounds, "variants.tsv").stdout


def test_reuse_notices_the_folders_dictionary(kcat, sounds):
    command = "train", sounds, "m.h5", "--system", "gmm-base", *toy.SMALL, "--reuse"
    kcat(*command)
    assert "up to date" in kcat(*command).stderr
    toy.write_table(sounds / "dict.tsv", "variant label", WORDS)
    kcat(*command)
    assert library.load("m.h5").classes == ("noise", "tone")
    shutil.copytree(sounds / "hum", sounds / "drone")
    assert "dict.tsv: the dictionary lacks the label 'drone'" in kcat(*command, fails=True).stderr


def test_a_grammar_can_spell_classes_otherwise(kcat, toy_model, toy_stream, tmp_path):
    rows = [("<start>", "BEEP"), ("Beep", "beep")]
    grammar = toy.write_table(tmp_path / "g.tsv", "from to", rows)
    found = kcat("decode", toy_model(), toy_stream[0], "--continuous", "--grammar", grammar)
    assert {label for *_, label in toy.events(found.stdout)} == {"beep"}
