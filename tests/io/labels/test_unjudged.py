"""Time that nobody has judged is labelled `?`, which is never a class."""

import pytest

from kcat.io.source import read_source

PARTIAL = {
    "t.tsv": "filename\tonset\toffset\tlabel\tfold\tcoverage\n"
    "a.wav\t1\t2\tdog\t1\tPartial\na.wav\t3\t4\tothers\t1\tpartial\n"
    "b.wav\t1\t2\tdog\t2\tcomplete\nc.wav\t\t\t\t2\tpartial\n",
    "t.jsonl": "\n"
    '{"filename":"a.wav","onset":1,"offset":2,"label":"dog","fold":1,"coverage":"partial"}\n'
    '{"filename":"a.wav","onset":3,"offset":4,"label":"others","fold":1,"coverage":"partial"}\n'
    '{"filename":"b.wav","onset":1,"offset":2,"label":"dog","fold":2}\n'
    '{"filename":"c.wav","fold":2,"coverage":"partial"}\n',
}


def facts(corpus):
    return [(s.name, s.times, s.label, s.fold) for s in corpus.spans]


@pytest.mark.parametrize("name", PARTIAL)
def test_a_partial_table_leaves_the_rest_of_its_recordings_unjudged(tmp_path, name):
    (tmp_path / name).write_text(PARTIAL[name])
    corpus = read_source(tmp_path / name)
    assert facts(corpus) == [
        ("a.wav", None, "?", "1"),
        ("a.wav", (1, 2), "dog", "1"),
        ("a.wav", (3, 4), "others", "1"),
        ("b.wav", (1, 2), "dog", "2"),
        ("c.wav", None, "?", "2"),
    ]
    assert corpus.spans[0].origin == f"{tmp_path / name}:2"
    assert corpus.labels == ("dog", "others")


@pytest.mark.parametrize(("cell", "labels"), [("partial", ["?", "dog"]), ("0.8", ["dog"])])
def test_coverage_of_clips(tmp_path, warnings, cell, labels):
    (tmp_path / "t.csv").write_text(f"filename,label,coverage\na.wav,dog,{cell}\n")
    assert [span.label for span in read_source(tmp_path / "t.csv").spans] == labels
    assert not warnings
