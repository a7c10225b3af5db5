import json
import re
from base64 import b64decode

import numpy as np
import pytest
import toy

from kcat.io.audio import read_audio
from kcat.report.page import document


@pytest.fixture
def report(kcat, tmp_path):
    """Writes `page.html`, and gives the content that it holds."""

    def write(*arguments):
        kcat("report", *arguments, "-o", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        return json.loads(re.search('id="content">(.*?)</script>', page)[1])

    return write


def heard(content, number, folder):
    (folder / "sound.ogg").write_bytes(b64decode(content["sounds"][str(number)]["data"]))
    return read_audio(folder / "sound.ogg", rate=toy.RATE)


def test_systems_are_ranked_and_tested(report, experiment):
    clips, events = report(*experiment)["experiments"]
    ranking = [(system["name"], system["score"]) for system in clips["systems"]]
    assert ranking == [("good", 10 / 12), ("<i>poor", 4 / 12)]
    assert clips["tests"][0]["p"] == [[], [pytest.approx(2 / 2**6)]]  # six clips differ, one way
    assert clips["byClass"]["Recall"] == [[1, 0], [0.5, 0], [1, 1]]
    assert [len(track) for track in events["recordings"][0]["tracks"]] == [4, 2]


def test_the_same_input_gives_the_same_page(report, experiment):
    assert report(*experiment) == report(*experiment)


def test_a_span_sounds_like_its_own_stretch_of_the_recording(report, toy_stream, tmp_path):
    audio, events = toy_stream
    rows = [(audio, *event) for event in events]
    table = toy.write_table(tmp_path / "spans.tsv", "filename onset offset label", rows)
    content, pitches = report(table, table), {}
    for clip in content["experiments"][0]["clips"]:
        (onset, offset), samples = clip["times"], heard(content, clip["sound"], tmp_path)
        assert len(samples) / toy.RATE == pytest.approx(offset - onset, abs=0.02)
        pitches[onset] = np.abs(np.fft.rfft(samples, toy.RATE)).argmax()
    assert [pitches[t] for t in (0.5, 2.6, 4.0)] == pytest.approx([1200, 130, 1200], rel=0.04)


def test_suspects_are_the_most_confident_mistakes_among_those_tested(report, experiment, tmp_path):
    rows = [("beep0.wav", "hiss", 0.4), ("beep1.wav", "beep", 0.99), ("hiss0.wav", "beep", 0.8)]
    tested = toy.write_table(tmp_path / "cv.tsv", "filename label confidence", rows)
    content = report(*experiment[:2], "--suspects", tested, "--train", experiment[0])
    found = [(c["name"], c["label"], c["guess"]) for c in content["suspects"]["clips"]]
    assert found == [("hiss0.wav", "hiss", "beep"), ("beep0.wav", "beep", "hiss")]


def test_a_full_page_keeps_a_clip_for_each_cell_and_says_what_it_lacks(
    report, experiment, tmp_path, monkeypatch
):
    whole = report(*experiment)
    assert whole["leftOut"] == []
    sound = sum(len(excerpt["data"]) for excerpt in whole["sounds"].values())
    limit = (tmp_path / "page.html").stat().st_size - sound + 33_000
    monkeypatch.setattr(document, "LARGEST", limit)
    content = report(*experiment)
    assert (tmp_path / "page.html").stat().st_size <= limit
    clips, events = content["experiments"]
    for *_, listed in (cell for matrix in clips["matrices"] for cell in matrix["cells"]):
        assert str(clips["clips"][listed[0][0]]["sound"]) in content["sounds"]
    silent = sum(str(clip["sound"]) not in content["sounds"] for clip in clips["clips"])
    assert f"The sound of {silent} of 12 clips" in content["leftOut"][0]
    assert "of the recordings'" in content["leftOut"][1]
    assert 0 < len(heard(content, events["recordings"][0]["sound"], tmp_path)) < 5 * toy.RATE


@pytest.mark.parametrize("column", ["label", "event_label"])
def test_missing_audio_costs_only_its_sound(report, tmp_path, column):
    rows = [("gone.wav", 0, 1, "beep")]
    table = toy.write_table(tmp_path / "ref.tsv", f"filename onset offset {column}", rows)
    content = report(table, table)
    assert (content["sounds"], content["experiments"][0]["systems"][0]["score"]) == ({}, 1)
    assert "gone.wav" in content["leftOut"][0]


@pytest.mark.parametrize("option", ["--event-ref", "--event-hyp", "--suspects", "--train"])
def test_half_a_pair_of_options_is_refused(kcat, experiment, tmp_path, option):
    arguments = *experiment[:2], option, experiment[0], "-o", tmp_path / "page.html"
    assert "go together" in kcat("report", *arguments, fails=True).stderr
