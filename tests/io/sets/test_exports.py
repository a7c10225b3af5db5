"""What BirdNET and Label Studio write."""

import csv
import io
import json

import pytest

from kcat.core.errors import KcatError

RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Common Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
)
CSV = "Start (s),End (s),Scientific name,Common name,Confidence,File\n"


def selection(label, file):
    return f"{RAVEN}1\tSpectrogram 1\t1\t0.0\t3.0\t0\t15000\t{label}\t{label}\t0.9123\t{file}\t0\n"


FORMS = {
    "selection.table.txt": (selection("Wren", "D:\\in\\r1.wav"), selection("nocall", "quiet.wav")),
    "results.csv": (f"{CSV}0.0,3.0,Avis una,Wren,0.9123,/in/r1.wav\n", CSV),
    "results.txt": ("0.0\t3.0\tAvis una, Wren\t0.9123\n", ""),
}
REFERENCE = "filename\tonset\toffset\tevent_label\nquiet.wav\nr1.wav\t0\t3\tWren\n"


def results(folder, *forms):
    return {
        f"{folder}/{stem}.BirdNET.{form}": text
        for form in forms
        for stem, text in zip(("r1", "quiet"), FORMS[form], strict=True)
    }


@pytest.mark.parametrize("forms", [*([form] for form in FORMS), list(FORMS)])
def test_birdnet(lay, rows, warnings, forms):
    lay(
        results("out/site", *forms)
        | {"out/BirdNET_SelectionTable.txt": selection("Wren", "r1.wav")}
    )
    one = rows(f"out/site/r1.BirdNET.{forms[0]}", "name times label confidence")
    assert one == [("r1.wav", (0, 3), "Wren", 0.9123)]
    assert rows("out") == [("site/quiet.wav", None, None), ("site/r1.wav", (0, 3), "Wren")]
    assert not warnings


def test_birdnet_is_scored(lay, kcat):
    top = lay(results("hyp", "selection.table.txt") | {"ref.tsv": REFERENCE})
    scored = kcat("score", top / "ref.tsv", top / "hyp").stdout
    assert scored.splitlines()[1:] == kcat("score", *[top / "ref.tsv"] * 2).stdout.splitlines()[1:]


def test_birdnet_beside_audio_yields_to_labels(lay, rows, warnings):
    lay(results(".", "results.csv"), "r1.flac", "quiet.wav")
    detected = [("quiet.wav", None, None), ("r1.flac", (0, 3), "Wren")]
    assert rows(".") == detected
    assert "BirdNET's detections" in warnings[0]
    assert rows(".", purpose="audio") == [("quiet.wav", None, None), ("r1.flac", None, None)]
    lay({"r1.txt": "1\t2\tOwl\n"})
    assert rows(".")[1] == ("r1.flac", (1, 2), "Owl")
    assert rows(".", purpose="results") == detected


def test_joined_birdnet_tables(lay, rows):
    found = {"a.wav": "Wren", "b.wav": "Robin", "c.wav": "Owl", "d.wav": "nocall"}
    lay({"all.txt": "".join(selection(label, file) for file, label in found.items())})
    assert rows("all.txt", "name label") == list((found | {"d.wav": None}).items())


KETTLE = {"start": 0.5, "end": 1.0, "channel": 0, "labels": ["kettle"]}
URLS = "/data/upload/3/177ee07a-r_0.wav", "/data/local-files/?d=day%201/r1.wav", "s3://b/r2.wav"


def flat(*values, control="label"):
    return [
        {"annotation_id": n, "annotator": 1, "audio": URLS[n], "id": n, control: value}
        for n, value in enumerate(values)
    ]


def as_csv(tasks):
    writer = csv.writer(text := io.StringIO())
    writer.writerow(tasks[0])
    for task in tasks:
        writer.writerow(v if isinstance(v, str) else json.dumps(v) for v in task.values())
    return text.getvalue()


def task(url, *annotations):
    return {"id": 1, "annotations": list(annotations), "data": {"audio": url}, "meta": "x" * 40_000}


def annotation(*values, **flags):
    return {"result": [{"from_name": min(value), "value": value} for value in values], **flags}


TASKS = [task(URLS[0], annotation(KETTLE, {"choices": ["noisy"]})), task(URLS[1], annotation())]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("export.csv", as_csv(flat([KETTLE], ""))),
        ("export.csv", as_csv(flat([KETTLE], "", control="tags"))),
        ("min.json", json.dumps(flat([KETTLE], []), indent=2)),
        ("export.json", json.dumps(TASKS)),
    ],
    ids=["csv", "csv with another control", "json-min", "json"],
)
def test_label_studio_regions(lay, rows, warnings, name, text):
    lay({name: text}, "r 0.wav", "r1.wav")
    expected = [("r1.wav", None, None), ("r 0.wav", (0.5, 1), "kettle")]
    assert rows(name, "file times label") == rows(".", "file times label") == expected
    assert not warnings


def test_label_studio_regions_that_were_overwritten(lay, rows):
    lay({"e.csv": as_csv(flat([KETTLE], "#VALUE!"))})
    with pytest.raises(KcatError, match=r"e\.csv:3: 'label' does not hold regions"):
        rows("e.csv")


def test_label_studio_choices(lay, rows):
    lay({"e.csv": as_csv(flat("dog", {"choices": ["cat", "a, b"]}, control="topic"))})
    assert rows("e.csv", "name label") == [
        ("r1.wav", "a, b"),
        ("r1.wav", "cat"),
        ("r_0.wav", "dog"),
    ]


def test_label_studio_uses_one_annotation_of_each_task_that_was_done(lay, rows, warnings):
    other = KETTLE | {"labels": ["tap"]}
    tasks = [
        task(URLS[0], annotation(KETTLE, ground_truth=True), annotation(other)),
        task(URLS[1], annotation(was_cancelled=True)),
        task(URLS[2]),
    ]
    lay({"e.json": json.dumps(tasks), "cut.json": json.dumps(tasks)[:-9]})
    assert rows("e.json") == [("r_0.wav", (0.5, 1), "kettle")]
    assert "not annotated" in warnings[0]
    assert "several annotations" in warnings[1]
    with pytest.raises(KcatError, match=r"cut\.json: not JSON"):
        rows("cut.json")
