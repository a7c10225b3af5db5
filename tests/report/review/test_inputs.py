import json

import pytest
import toy

from kcat.core.errors import KcatError
from kcat.io.locate import audio_in
from kcat.report.review.inputs import read_detections


def test_each_kind_of_input_takes_its_place(results, toy_stream, tmp_path):
    saved = tmp_path / "saved"
    toy.write(saved / "a%2Fb" / "2027-01-06T07-12-33.250+0100_0.55.wav", toy.clip("hum", 0))
    clusters = results(
        (0, 1, "cluster02", ""), (1, 2, "cluster01", ""), ("", "", "", ""), name="c.tsv"
    )
    search = results((3, 4, "hiss", 0.9), (1, 2, "hiss", 0.3), name="search.tsv")
    row = {"filename": str(toy_stream[0]), "onset": 0.5, "offset": 1.2, "event_label": "beep"}
    (lines := tmp_path / "a.jsonl").write_text(json.dumps(row | {"confidence": 0.7}))
    again = results((0.5, 1.25, "beep", 0.1))
    found = read_detections([clusters, saved, lines, search, again])
    assert [(d.span.label, d.span.confidence, d.cluster) for d in found] == [
        ("hiss", 0.9, None),
        ("hiss", 0.3, None),
        ("a/b", 0.55, None),
        ("beep", 0.7, None),
        ("cluster01", None, "cluster01 of input 1"),
        ("cluster02", None, "cluster02 of input 1"),
    ]


def test_redirected_results_find_their_audio(tmp_path, monkeypatch):
    audio = toy.write(tmp_path / "takes" / "a.wav", toy.clip("hum", 0))
    (tmp_path / "exp").mkdir()
    monkeypatch.chdir(tmp_path)

    def table(name):
        return [toy.write_table(tmp_path / "exp/hyp.tsv", "filename label", [(name, "hum")])]

    assert read_detections(table("takes/a.wav"))[0].span.path == audio
    with audio_in(tmp_path):
        assert read_detections(table("a.wav"))[0].span.path == audio
    with pytest.raises(KcatError, match=r"hyp\.tsv: cannot find the audio a\.wav"):
        read_detections(table("a.wav"))
    with pytest.raises(KcatError, match="listen --save"):
        read_detections(table("microphone"))


def test_the_command_refuses_an_output_that_would_do_harm(kcat, results, toy_clips, tmp_path):
    hyp, mine = results((1, 2, "hum", 0.5)), results((1, 2, "hum", 0.5), name="mine.tsv")
    before = toy.files(tmp_path)
    for source, output, cause in [
        (hyp, hyp, "is an input"),
        (hyp, mine, "not the table of a review"),
        (hyp, tmp_path / "out.csv", "tab-separated"),
        (hyp, tmp_path, "no regular file"),
        (hyp, mine / "out.tsv", "cannot write it"),
        (toy_clips, toy_clips / "out.tsv", "put it outside"),
    ]:
        assert cause in kcat("review", source, "-o", output, "--no-open", fails=True).stderr
    wrong = kcat("review", hyp, "-o", tmp_path / "out.tsv", "--audio", tmp_path / "x", fails=True)
    assert "no such folder" in wrong.stderr
    assert toy.files(tmp_path) == before
