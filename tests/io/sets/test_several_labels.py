"""Several labels on a clip are several spans, and a comma in a class's name is kept."""

import pytest

CHEWING = "Chewing, mastication"


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("filename\tevent_labels\na.wav\tDog,Speech\n", ["Dog", "Speech"]),
        ('fname,labels\na.wav,"Dog,Speech,Dog,"\n', ["Dog", "Speech"]),
        ("filename\tlabels\na.wav\tDog, Speech\n", ["Dog", "Speech"]),
        (f"filename\tlabels\na.wav\t{CHEWING},Dog\n", [CHEWING, "Dog"]),
        (f"filename\tlabels\na.wav\t{CHEWING}\n", [CHEWING]),
        (f"filename\tlabel\na.wav\t{CHEWING}\na.wav\tDog, Speech\n", [CHEWING, "Dog, Speech"]),
        ("a.wav\tDog,Speech\nb.wav\tDog\nc.wav\tSpeech\n", ["Dog", "Speech"]),
        ('{"filename": "a.wav", "labels": ["a, b", "c"]}\n', ["a, b", "c"]),
    ],
)
def test_lists_of_labels_convert_and_read_back(lay, rows, kcat, text, labels):
    top = lay({"t.txt": text})
    for name in "t.txt", "out.csv":
        found = [row for row in rows(name) if row[0] == "a.wav"]
        assert found == [("a.wav", None, label) for label in labels]
        assert not kcat("convert", top / name, "-o", top / f"out.{name[:1]}.tsv").stderr
        kcat("convert", top / "t.txt", "-o", top / "out.csv")


def test_a_class_with_a_bare_comma_stays_one(lay, rows, warnings):
    lay({"t.tsv": "filename\tlabel\na.wav\tdog,small\nb.wav\tdog\n"})
    assert rows("t.tsv", "label") == [("dog,small",), ("dog",)]
    assert "head the column 'labels'" in warnings[0]
