from collections import Counter

import numpy as np
import pytest
import soundfile

from kcat.io.source import read_source
from kcat.io.tables import read_dictionary


@pytest.fixture
def sounds(tmp_path):
    """Class folders, in which clip n lasts (n + 1) / 10 seconds."""
    for label, count in {"cup": 10, "plate": 10, "tap": 10, "bell": 1}.items():
        (tmp_path / "sounds" / label).mkdir(parents=True)
        for n in range(count):
            soundfile.write(tmp_path / f"sounds/{label}/{n}.wav", np.zeros(800 * (n + 1)), 8000)
    return tmp_path / "sounds"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "db"


def table(path, *rows):
    path.write_text("".join(row.replace(" ", "\t") + "\n" for row in rows))
    return path


def labels(path):
    return Counter(span.label for span in read_source(path).spans)


def paths(path):
    return {span.path for span in read_source(path).spans}


def test_class_folders_are_split_70_30(kcat, sounds, db):
    result = kcat("make-db", sounds, db)
    assert labels(db / "train.tsv") == {"cup": 7, "plate": 7, "tap": 7, "bell": 1}
    assert labels(db / "test.tsv") == {"cup": 3, "plate": 3, "tap": 3}
    assert paths(db / "train.tsv") | paths(db / "test.tsv") == set(sounds.glob("*/*"))
    assert read_dictionary(db / "dict.tsv").variants == ("bell", "cup", "plate", "tap")
    assert result.stdout.splitlines()[2].split() == ["cup", "10", "5.5", "0.100", "1.000", "7", "3"]
    assert "no example of bell" in result.stderr


def test_folds_test_each_clip_once_and_stale_ones_go(kcat, sounds, db):
    kcat("make-db", sounds, db, "--folds", 5)
    tested = Counter(path for test in db.glob("fold*/test.tsv") for path in paths(test))
    assert tested == Counter(set(sounds.glob("*/*")) - {sounds / "bell/0.wav"})
    assert all(labels(train)["bell"] == 1 for train in db.glob("fold*/train.tsv"))
    (db / "folder").mkdir()
    table(db / "folder/train.tsv", "mine")
    kcat("make-db", sounds, db, "--folds", 2)
    assert {p.name for p in db.iterdir() if p.is_dir()} == {"fold1", "fold2", "folder"}


@pytest.mark.parametrize("folds", [("1", "2"), ("a/b", "c")])
def test_own_folds_are_kept_and_their_leaks_reported(kcat, sounds, db, folds):
    rows = [f"cup/{n}.wav cup {group} {folds[n // 2]}" for n, group in enumerate("fggh")]
    result = kcat("make-db", table(sounds / "all.tsv", "filename label group fold", *rows), db)
    assert paths(db / "fold2/test.tsv") == {sounds / "cup/2.wav", sounds / "cup/3.wav"}
    assert (db / "leaks.tsv").read_text() == f"group\tfolds\ng\t{','.join(folds)}\n"
    assert "leak" in result.stderr
    kcat("make-db", sounds / "all.tsv", db, "--folds", 2)
    assert not (db / "leaks.tsv").exists()


def test_variants_are_kept_or_merged(kcat, sounds, db):
    rows = "cup dishes", "plate dishes", "tap water", "bell bell", "pot dishes"
    table(sounds / "dict.tsv", "variant label", *rows)
    assert "want of examples: pot" in kcat("make-db", sounds, db).stderr
    assert read_dictionary(db / "dict.tsv").labels == ("bell", "dishes", "dishes", "water")
    assert labels(db / "test.tsv") == {"cup": 3, "plate": 3, "tap": 3}
    kcat("make-db", sounds, db, "--merge")
    assert read_dictionary(db / "dict.tsv").variants == ("bell", "dishes", "water")
    assert labels(db / "test.tsv") == {"dishes": 6, "water": 3}
    short = table(db.parent / "short.tsv", "variant label", *rows[1:])
    assert "'cup'" in kcat("make-db", sounds, db, "--dict", short, fails=True).stderr


def test_minimum_durations_come_from_training_data_alone(kcat, sounds, db):
    kcat("make-db", sounds, db, "--min-durations", "--folds", 2)
    for split in (db, db / "fold1", db / "fold2"):
        first = min(int(p.stem) for p in paths(split / "train.tsv") if p.parent.name == "cup")
        assert read_dictionary(split / "dict.tsv").min_durations[1] == (first + 1) / 10


def test_bad_files_are_refused_or_recorded(kcat, sounds, db):
    (sounds / "cup/3.wav").write_bytes(b"")
    assert "3.wav" in kcat("make-db", sounds, db, fails=True).stderr
    assert not db.exists()
    kcat("make-db", sounds, db, "--skip-bad")
    assert "cup/3.wav" in (db / "skipped.txt").read_text()
    assert (labels(db / "train.tsv") + labels(db / "test.tsv"))["cup"] == 9
    (sounds / "bell/0.wav").write_bytes(b"")
    assert "left of bell" in kcat("make-db", sounds, db, "--skip-bad", fails=True).stderr


def test_timed_recordings_stay_whole(kcat, sounds, db):
    rows = [f"tap/{n}.wav {span}" for n in (7, 8, 9) for span in ("0.1 0.4 on", "0.3 0.33 off")]
    events = table(sounds / "events.tsv", "filename onset offset event_label", *rows, "tap/0.wav")
    lines = kcat("make-db", events, db).stdout.splitlines()
    assert not paths(db / "train.tsv") & paths(db / "test.tsv")
    assert labels(db / "train.tsv") + labels(db / "test.tsv") == {"on": 3, "off": 3, None: 1}
    assert lines[4].split()[:3] == ["(unlabelled)", "7", "1.9"]
    assert lines[-1].split() == ["tap/9.wav", "off", "0.300", "0.330"]


def test_inputs_are_never_overwritten(kcat, sounds, db):
    kcat("make-db", sounds, db)
    before = {path: path.read_bytes() for path in db.iterdir()}
    assert "input" in kcat("make-db", db / "train.tsv", db, fails=True).stderr
    assert "input" in kcat("make-db", sounds, db, "--dict", db / "dict.tsv", fails=True).stderr
    assert "source itself" in kcat("make-db", sounds, sounds, fails=True).stderr
    assert {path: path.read_bytes() for path in db.iterdir()} == before


def test_reuse_notices_a_change_in_the_sources_own_dictionary(kcat, sounds, db):
    for name in ("dishes", "crockery"):
        table(
            sounds / "dict.tsv", "variant label", *(f"{p.name} {name}" for p in sounds.glob("*/"))
        )
        kcat("make-db", sounds, db, "--reuse")
        assert read_dictionary(db / "dict.tsv").classes == (name,)


def test_kitchen20_has_39_leaking_sources(kcat, data, db):
    kcat("make-db", data / "kitchen20", db)
    assert len((db / "leaks.tsv").read_text().splitlines()) == 1 + 39
    assert [labels(db / f"fold{k}/test.tsv").total() for k in range(1, 6)] == [160] * 5


def test_an_edited_dictionary_survives_a_rerun(kcat, toy_clips, db, tmp_path):
    kcat("make-db", toy_clips, db)
    edited = "variant\tlabel\nbeep\ttone\nhiss\thiss\nhum\ttone\n"
    (db / "dict.tsv").write_text(edited)
    assert "dict.tsv: it would be overwritten" in kcat("make-db", toy_clips, db, fails=True).stderr
    moved = (db / "dict.tsv").rename(tmp_path / "mine.tsv")
    kcat("make-db", toy_clips, db, "--dict", moved)
    assert (db / "dict.tsv").read_text() == edited
