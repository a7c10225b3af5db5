"""What the commands make of time that nobody has judged."""

import re

import pytest

from kcat.io.source import read_source

TABLE = (
    "filename\tonset\toffset\tlabel\tcoverage\n"
    "a.wav\t0.5\t1\tdog\tpartial\na.wav\t1\t1.5\tothers\tpartial\n"
    "b.wav\t0\t0.5\tdog\t\nb.wav\t1\t1.25\t?\t\n"
)


@pytest.fixture
def top(lay):
    return lay({"t.tsv": TABLE, "d.tsv": "variant\tlabel\ndog\tanimal\n"}, "a.wav", "b.wav")


def test_tables_and_archives_keep_it(top, rows, kcat):
    kcat("extract-feats", top / "t.tsv", top / "f.h5", "--rate", 8000)
    for name in "o.csv", "o.jsonl":
        kcat("convert", top / "t.tsv", "-o", top / name)
    assert rows("o.csv") == rows("o.jsonl") == rows("f.h5") == rows("t.tsv")


def test_tracks_spell_it_out(top, rows, kcat):
    kcat("convert", top / "t.tsv", "--format", "audacity", "-o", top / "tracks")
    expected = [((0, 0.5), "?"), ((0.5, 1), "dog"), ((1, 1.5), "others"), ((1.5, 2), "?")]
    assert rows("tracks/a.wav.txt", "times label") == expected


def test_it_is_no_class_of_a_database(top, kcat):
    shown = kcat("make-db", top / "t.tsv", top / "db", "--dict", top / "d.tsv", "--merge").stdout
    seconds = dict(re.findall(r"^(\S+) +\d+ +([\d.]+)", shown, re.M))
    assert seconds == {
        **{"animal": "1.0", "others": "0.5", "(all)": "1.5"},
        **{"(unlabelled)": "1.2", "(unjudged)": "1.2"},
    }
    assert "?" not in (top / "db/dict.tsv").read_text()
    both = read_source(top / "db/train.tsv", top / "db/test.tsv")
    assert [span.times for span in both.spans if span.label == "?"] == [None, (1, 1.25)]


def test_it_is_not_mixed_or_split(top, rows, kcat):
    kcat("mix", top / "t.tsv", top / "mixes", "--count", 1, "--seconds", 5, "--gap", 0.2)
    assert set(rows("mixes/events.tsv", "label")) == {("dog",)}
    kcat("find-variants", top / "t.tsv", top / "v")
    assert rows("v/train.tsv", "times label") == rows("t.tsv", "times label")
    assert "?" not in (top / "v/dict.tsv").read_text()
