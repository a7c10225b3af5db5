import json
import re
from base64 import b64decode

import numpy as np
import pytest
import toy

from kcat.core.corpus import Event
from kcat.io.audio import read_audio
from kcat.metrics.events import Count, count_events
from kcat.metrics.sides import mistakes_in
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
    (folder / "sound.mp3").write_bytes(b64decode(content["sounds"][str(number)]["data"]))
    return read_audio(folder / "sound.mp3", rate=toy.RATE)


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
    limit = (tmp_path / "page.html").stat().st_size - sound + 35_500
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


def test_the_test_by_group_gives_the_verdict_and_shares_are_not_rounded(report, tmp_path):
    rows = [(f"{n}.wav", "beep", n % 3) for n in range(13)]
    reference = toy.write_table(tmp_path / "ref.tsv", "filename label group", rows)
    answers = [(f"{n}.wav", "beep" if n < 5 else "hum") for n in range(13)]
    poor = toy.write_table(tmp_path / "poor.tsv", "filename label", answers)
    [clips] = report(reference, poor, reference)["experiments"]
    assert clips["verdict"].startswith("There are too few groups (3) to tell")
    assert [test["p"][1] for test in clips["tests"]] == [[0.25], [pytest.approx(2 / 2**8)]]
    assert clips["byClass"]["Recall"] == [[1, pytest.approx(5 / 13)]]


def test_made_up_audio_is_called_so_with_no_note(kcat, tmp_path):
    made, mixes, page = tmp_path / "made", tmp_path / "mixes", tmp_path / "page.html"
    kcat("synth", "scenes", made, "--classes", 2, "--recordings", 2, "--seconds", 0.3)
    kcat("mix", made, mixes, "--count", 1, "--seconds", 3)
    clips, events = made / "labels.tsv", mixes / "events.tsv"
    kcat("report", clips, clips, "--event-ref", events, "--event-hyp", events, "-o", page)
    note = re.search('role="note">(.*?)</p>', page.read_text(), re.DOTALL)[1]
    assert re.search("clips.* is SYNTHETIC.*\n.*recordings.* is SIMULATED", note)
    kcat("plot", "confusion", clips, clips, "-o", tmp_path / "a.svg")
    assert "SYNTHETIC" in (tmp_path / "a.svg").read_text()


def test_a_suspect_was_taken_for_none_of_its_labels(report, experiment, tmp_path):
    labels = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"), ("c", "?"), ("d", "?"), ("d", "x")]
    guesses = [("a", "y", 0.9), ("b", "x", 0.6), ("b", "z", 0.8), ("c", "x", 1), ("d", "x", 1)]
    train, tested = (
        toy.write_table(tmp_path / name, header, [(f"{file}.wav", *rest) for file, *rest in rows])
        for name, header, rows in [
            ("train.tsv", "filename label", labels),
            ("cv.tsv", "filename label confidence", guesses),
        ]
    )
    [found] = report(*experiment[:2], "--suspects", tested, "--train", train)["suspects"]["clips"]
    assert (found["name"], found["label"], found["guess"]) == ("b.wav", "x, y", "z")


def test_the_file_with_several_labels_on_a_clip_is_named(kcat, tmp_path):
    one = toy.write_table(tmp_path / "one.tsv", "filename label", [("a.wav", "x")])
    two = toy.write_table(tmp_path / "two.tsv", "filename label", [("a.wav", "x"), ("a.wav", "y")])
    result = kcat("report", one, two, "-o", tmp_path / "page.html", fails=True)
    assert "two.tsv: the page cannot show clips with several labels" in result.stderr


def test_unjudged_time_is_shown_and_holds_no_mistake(report, toy_stream, tmp_path):
    def table(name, *rows):
        header = "filename onset offset event_label"
        return toy.write_table(tmp_path / name, header, [(toy_stream[0], *row) for row in rows])

    reference = table("ref.tsv", (0, 1, "beep"), (1, 2, "others"), ("", "", "?"))
    heard = table("hyp.tsv", (1, 1.5, "hum"), (3, 4, "hum"), (0, 5, "?"))
    [recording] = report(reference, heard)["experiments"][0]["recordings"]
    assert [[mark[:3] for mark in track] for track in recording["tracks"]] == [
        [[0, 1, "beep"], [2, 5, "?"]],
        [[1, 1.5, "hum"], [3, 4, "hum"]],
    ]
    assert recording["mistakes"] == [[[0, 1, "beep", True], [1, 1.5, "hum", False]]]


def test_the_marked_mistakes_are_those_that_the_scores_count():
    rng = np.random.default_rng(0)

    def events(labels):
        starts = rng.integers(0, 40, rng.integers(8)) / 4
        return [Event(at, at + rng.integers(9) / 4, str(rng.choice(labels))) for at in starts]

    for _ in range(60):
        reference, hypothesis = events(["a", "b", "others", "?"]), events(["a", "b", "others"])
        missed = [mistake.missed for mistake in mistakes_in(reference, hypothesis, 0.2)]
        counts = count_events(reference, hypothesis, collar=0.2)
        assert missed.count(True) == counts[Count.MISSED_EVENTS]
        assert missed.count(False) == counts.false_alarms
