"""Identical audio never falls on both sides of a split."""

import shutil

import pytest
import soundfile
import toy

from kcat.io.check import check_audio
from kcat.io.copies import group_copied_audio
from kcat.io.source import read_source
from kcat.workflows.training import Training


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    """Class folders in which `beep0.wav` has the copy `beep0-copy.wav`, and so on."""
    folder = toy.write_clips(tmp_path_factory.mktemp("doubled"), range(4))
    for file in list(folder.rglob("*.wav")):
        shutil.copy(file, file.with_stem(f"{file.stem}-copy"))
    return folder


def groups(corpus):
    members = {}
    for recording in corpus.recordings:
        members.setdefault(recording.group, []).append(recording.name)
    return sorted(members.values())


def test_samples_decide_and_whole_groups_are_joined(tmp_path, warnings):
    samples, _ = soundfile.read(toy.write(tmp_path / "a.wav", toy.clip("hum", 0)), dtype="int16")
    toy.write(tmp_path / "same.flac", samples)
    samples[-1] += 1
    toy.write(tmp_path / "nearly.wav", samples)
    toy.write(tmp_path / "b.wav", toy.clip("hum", 1))
    rows = [("a.wav", ""), ("same.flac", "home"), ("b.wav", "home"), ("nearly.wav", "")]
    table = toy.write_table(tmp_path / "t.tsv", "filename group", rows)
    corpus, durations, _ = check_audio(read_source(table))
    grouped = group_copied_audio(corpus, durations)
    assert groups(grouped) == [["a.wav", "b.wav", "same.flac"], ["nearly.wav"]]
    assert "a.wav = same.flac" in "".join(warnings)


def test_make_db_keeps_copies_together(kcat, doubled, tmp_path):
    kcat("make-db", doubled, tmp_path, "--folds", 3)
    for table in tmp_path.rglob("test.tsv"):
        names = [row["filename"].replace("-copy", "") for row in toy.rows(table.read_text())]
        assert len(names) == 2 * len(set(names)) > 0


@pytest.mark.parametrize("archived", [False, True])
def test_training_holds_copies_out_together(kcat, doubled, tmp_path, archived):
    source = doubled
    if archived:
        kcat("extract-feats", doubled, source := tmp_path / "f.h5", "--rate", toy.RATE)
    training = Training.of("gmm-base", rate=toy.RATE)
    with training.features(source, None) as features:
        items = training.examples(features).items
    pairs = {(item.group, item.span.name.replace("-copy", "")) for item in items}
    assert (len(items), len(pairs), len({group for group, _ in pairs})) == (24, 12, 12)


def test_a_copy_cannot_answer_for_its_original_in_cross_validation(kcat, tmp_path):
    """The labels say nothing of the sound, so only a copy in training could get all right."""
    for seed in range(8):
        for name in f"{seed}.wav", f"{seed}-copy.wav":
            toy.write(tmp_path / "ab"[seed % 2] / name, toy.clip("beep", seed))
    options = "--system", "knn-bands", "--rate", toy.RATE, "--leave-one-out"
    rows = toy.rows(kcat("crossval", tmp_path, *options).stdout)
    assert len(rows) == 16
    assert sum(row["filename"][0] == row["label"] for row in rows) <= 12
