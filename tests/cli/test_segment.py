"""`segment` and `find-variants`, on synthetic tones in noise."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from kcat.io.source import read_source
from kcat.io.tables import read_dictionary

RATE = 16_000
PITCHES = [500, 3000, 500] * 6
ONSETS = 0.3 + 0.6 * np.arange(len(PITCHES))


@pytest.fixture
def song(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    audio, time = rng.normal(0, 0.002, round(RATE * 11.2)), np.arange(round(0.3 * RATE)) / RATE
    for onset, pitch in zip(ONSETS, PITCHES, strict=True):
        start = round(onset * RATE)
        audio[start : start + len(time)] += rng.uniform(0.2, 0.3) * np.sin(2 * np.pi * pitch * time)
    Path("in").mkdir()
    soundfile.write("in/song.wav", audio, RATE, "FLOAT")
    soundfile.write("in/silent.wav", np.zeros(RATE), RATE)
    return audio


@pytest.fixture
def labels(song):
    rows = (f"in/song.wav\t{at:.1f}\t{at + 0.3:.1f}\tbeep\tden\n" for at in ONSETS)
    header, taken = "filename\tonset\toffset\tlabel\tgroup\n", "in/song.wav\t0\t0.2\tbeep-1\tden\n"
    Path("labels.tsv").write_text(header + taken + "".join(rows))
    return "labels.tsv"


def rows_of(result):
    return [line.split("\t") for line in result.stdout.splitlines()[1:]]


def test_segments_are_the_tones_at_any_gain(kcat, song):
    result = kcat("segment", "in")
    silent, *rows = rows_of(result)
    assert silent == ["silent.wav", "", "", ""]
    assert "no segment in silent.wav" in result.stderr
    times = np.array([row[1:3] for row in rows], float)
    assert times == pytest.approx(np.c_[ONSETS, ONSETS + 0.3], abs=0.021)
    soundfile.write("in/song.wav", song / 256, RATE, "FLOAT")
    assert kcat("segment", "in").stdout == result.stdout
    track = rows_of(kcat("segment", "in/song.wav", "--format", "audacity"))
    assert track == [row[1:] for row in rows[1:]]


def test_named_clusters_train_a_model_that_decodes_segments(kcat, song):
    result = kcat("segment", "in", "--cluster", "-o", "out/clusters.tsv")
    assert "cluster01: 12 of 18 segments; listen to song.wav" in result.stderr
    Path("dict.tsv").write_text("variant\tlabel\ncluster01\tlow\ncluster02\thigh\n")
    kcat("train", "out/clusters.tsv", "model.h5", "--dict", "dict.tsv", "--system", "gmm-base")
    kcat("segment", "in", "-o", "out/spans.tsv")
    decoded = [row[3] for row in rows_of(kcat("decode", "model.h5", "out/spans.tsv"))]
    assert decoded == ["low" if pitch == 500 else "high" for pitch in PITCHES]


def test_there_may_be_nothing_to_cluster(kcat, song):
    assert rows_of(kcat("segment", "in/silent.wav", "--clusters", 3)) == [
        ["in/silent.wav", *[""] * 3]
    ]


def test_variants_keep_groups_and_avoid_names_in_use(kcat, labels):
    kcat("find-variants", labels, "found")
    words, spans = (
        read_dictionary(Path("found/dict.tsv")),
        read_source(Path("found/train.tsv")).spans,
    )
    assert words.variants == ("beep-1", "beep-2", "beep-3")
    assert words.labels == ("beep-1", "beep", "beep")
    assert [s.label for s in spans[1:]] == ["beep-2" if p == 500 else "beep-3" for p in PITCHES]
    assert all(span.group == "den" and span.path.is_file() for span in spans)
    kcat("extract-feats", labels, "mel.h5", "--type", "logmel", "--rate", RATE)
    kcat("find-variants", "mel.h5", "again")
    assert Path("again/train.tsv").read_text() == Path("found/train.tsv").read_text()


def test_a_variant_needs_enough_examples(kcat, labels):
    result = kcat("find-variants", labels, "found", "--clusters", 2, "--min-examples", 7)
    assert read_dictionary(Path("found/dict.tsv")).variants == ("beep", "beep-1")
    assert "too few distinct examples" in result.stderr


def test_bad_sources_are_refused(kcat, labels):
    assert "has no label" in kcat("find-variants", "in", "found", fails=True).stderr
    kcat("extract-feats", labels, "base.h5")
    assert "not log-mel" in kcat("find-variants", "base.h5", "found", fails=True).stderr
    assert not Path("found").exists()
    Path(labels).rename("train.tsv")
    assert "an input too" in kcat("find-variants", "train.tsv", ".", fails=True).stderr
