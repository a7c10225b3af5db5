"""score, sigtest and compare, on tables small enough to work out by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from kcat.core.corpus import Corpus, Span
from kcat.core.frontend import FrontEnd
from kcat.io.archive import write_archive

CLIPS, SPANS = "filename label", "filename onset offset label"
EVENTS = "filename onset offset event_label"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, header, *rows):
    width = len(header.split())
    lines = ("\t".join((row.split() + [""] * width)[:width]) + "\n" for row in (header, *rows))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(lines))
    return name


def clips(name, labels):
    return table(name, CLIPS, *(f"{at}.wav {label}" for at, label in enumerate(labels)))


def scored(kcat, *args):
    return json.loads(kcat("score", *args, "--json").stdout)


def words(result):
    return [line.split() for line in result.stdout.splitlines()]


def test_clip_score(kcat):
    files = clips("ref.tsv", "aaabbc"), clips("hyp.tsv", "aabbbb")
    score = scored(kcat, *files)
    assert [score[key] for key in ("ERR", "PREC", "ACC")] == pytest.approx([4 / 9, 1 / 2, 2 / 3])
    lines = words(kcat("score", *files, "--percent"))
    assert ["ERR", "44.4%"] in lines
    assert ["c", "1", "0", "0", "100.0%", "0.0%"] in lines
    assert ["confused", "a", "->", "b", "1"] in lines
    assert ["1", "a", "(3)", "67", "33", "."] in lines


def test_a_changed_answer_leaves_other_classes_lines_alone(kcat):
    reference = clips("ref.tsv", "aabc")
    before, after = (
        set(kcat("score", reference, clips("hyp.tsv", labels)).stdout.splitlines())
        for labels in ("aabc", ["a", "a_very_long_name", "b", "c"])
    )
    assert {line.split()[0] for line in before - after} == {"ERR", "ACC", "correct", "a"}


@pytest.mark.parametrize("header", [SPANS, EVENTS])
def test_the_order_of_rows_changes_no_byte(kcat, header):
    rng = np.random.default_rng(0)
    sides = {
        name: [f"{at // 3}.wav {at % 3} {at % 3 + 0.7} {rng.choice([*'abc'])}" for at in range(90)]
        for name in ("ref.tsv", "x.tsv", "y.tsv")
    }
    outputs = set()
    for _ in range(2):
        files = [table(name, header, *rng.permutation(rows)) for name, rows in sides.items()]
        outputs.add(kcat("score", *files[:2], "--json").stdout + kcat("sigtest", *files).stdout)
    assert len(outputs) == 1


def test_the_dictionary_merges_both_sides(kcat):
    files = clips("ref.tsv", "abc"), clips("hyp.tsv", "bxc")
    merged = table("dict.tsv", "variant label", "a x", "b x", "c c")
    assert scored(kcat, *files, "--dict", merged)["ACC"] == 1
    partial = table("dict.tsv", "variant label", "a x", "b x")
    error = kcat("score", *files, "--dict", partial, fails=True).stderr
    assert "ref.tsv:4: the dictionary lacks the label 'c'" in error


def test_spans_match_by_suffix_and_millisecond(kcat):
    reference = table("ref.tsv", SPANS, "x/r.wav 0.12345 1 a", "x/r.wav 1 2 b", "quiet.wav")
    hypothesis = table("hyp.tsv", SPANS, "r.wav 1.000 2.000 a", "r.wav 0.123 1.000 a")
    assert scored(kcat, reference, hypothesis)["ACC"] == 0.5


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["x/r.wav 0 1 a"], "hyp.tsv: no hypothesis for 'y/r.wav' at 0.000-1.000 s"),
        (["r.wav 0 1 a"], "hyp.tsv:2: 'r.wav' is ambiguous"),
        (["s.wav 0 1 a"], "hyp.tsv:2: 's.wav' has no reference"),
        (["x/r.wav 0 1.002 a"], "has no reference with these times"),
        (["x/r.wav 0 1 a", "z/x/r.wav 0 1 a"], "hyp.tsv:3: 'x/r.wav' is ambiguous"),
    ],
)
def test_hypotheses_that_do_not_pair_are_refused(kcat, rows, message):
    reference = table("ref.tsv", SPANS, "x/r.wav 0 1 a", "y/r.wav 0 1 b")
    result = kcat("score", reference, table("hyp.tsv", SPANS, *rows), "-o", "out", fails=True)
    assert message in result.stderr
    assert not Path("out").exists()


def test_event_score_names_an_omitted_recording_and_never_guesses_a_duration(kcat):
    reference = table("ref.tsv", EVENTS, "r.wav 0 2 a", "s.wav 0 2 a", "quiet.wav")
    hypothesis = table("hyp.tsv", EVENTS, "r.wav 0.3 2 a", "quiet.wav 1 1.3 a")
    assert "omits s.wav" in kcat("score", reference, hypothesis).stderr
    for name in ("r.wav", "s.wav", "quiet.wav"):
        assert scored(kcat, reference, hypothesis)["FALSE_ALARMS_PER_HOUR"] is None
        soundfile.write(name, np.zeros(32_000), 8000)
    score = scored(kcat, reference, hypothesis)
    expected = {"CA1": 0.85, "CAPTURE": 0.425, "EVENT_F1": 0, "FALSE_ALARMS_PER_HOUR": 300}
    assert {key: score[key] for key in expected} == pytest.approx(expected)
    assert scored(kcat, reference, hypothesis, "--collar", 0.4)["EVENT_F1"] == 0.5


def test_a_label_with_no_times_covers_its_recording(kcat):
    files = clips("ref.tsv", "a"), table("hyp.tsv", EVENTS, "0.wav 0 1 a")
    assert "length is unknown" in kcat("score", *files, fails=True).stderr
    assert scored(kcat, *files, "--mode", "clips")["ACC"] == 1
    soundfile.write("0.wav", np.zeros(32_000), 8000)
    assert scored(kcat, *files)["CAPTURE"] == 0.25


def test_an_empty_event_list_scores_nothing(kcat):
    files = table("ref.tsv", EVENTS, "r.wav 0 2 a"), table("hyp.tsv", EVENTS, "r.wav")
    assert scored(kcat, *files)["FOVERLAP"] == 0
    assert scored(kcat, *files[::-1])["SEGMENT_ER"] is None


def test_sigtest_knows_that_clips_of_a_group_are_not_independent(kcat):
    rows = (f"{at}.wav a g{at // 4}" for at in range(8))
    reference = table("ref.tsv", "filename label group", *rows)
    systems = clips("x.tsv", "a" * 8), clips("y.tsv", "b" * 8), clips("z.tsv", "a" * 8)
    result = kcat("sigtest", reference, *systems)
    assert [line[1:] for line in words(result) if line[:1] == ["x"]] == [
        ["0.0078", "1.0000"],
        ["1", "0"],
        ["0.5000", "1.0000"],
        ["0", "0"],
    ]
    assert "too few groups" in result.stderr
    corrected = words(kcat("sigtest", reference, *systems, "--correction", "holm", "--alpha", 0.02))
    assert ["y", "0.0234"] in corrected
    assert ["y", "1"] not in corrected
    assert "two hypotheses" in kcat("sigtest", reference, systems[0], fails=True).stderr


def test_sigtest_on_events_swaps_recordings(kcat):
    files = [
        table(f"{name}.tsv", EVENTS, *(f"{at}.wav 0 {offset} a" for at in range(6)))
        for name, offset in (("ref", 4), ("x", 4), ("y", 3))
    ]
    assert ["x", "0.0312"] in words(kcat("sigtest", *files))
    assert ["x", "1.0000"] in words(kcat("sigtest", *files, "--metric", "event-f1"))
    assert (
        "did you mean 'capture'" in kcat("sigtest", *files, "--metric", "capt", fails=True).stderr
    )


def test_compare(kcat):
    answers = {"gmm-base": "aaaa", "gmm-ica7": "aaab", "erg3-ica7": "aabb"}
    files = [clips("ref.tsv", "aabb"), *(clips(f"{n}/hyp.tsv", a) for n, a in answers.items())]
    assert words(kcat("compare", *files))[2][:4] == ["gmm-ica7", "25.0%", "83.3%", "75.0%"]
    kcat("compare", *files, "--grid", "err", "--format", "markdown", "-o", "grid.md")
    assert Path("grid.md").read_text().splitlines() == [
        "| ERR  |  base |  ica7 |",
        "| ---- | ----: | ----: |",
        "| gmm  | 50.0% | 25.0% |",
        "| erg3 |       |  0.0% |",
    ]
    events = table("events.tsv", EVENTS, "0.wav 0 1 a")
    reference = table("spans.tsv", SPANS, "0.wav 0 1 a")
    assert "--mode" in kcat("compare", reference, reference, events, fails=True).stderr


def test_a_label_in_another_case_than_the_references_is_that_class(kcat):
    result = kcat("score", clips("ref.tsv", ["dog", "cat"]), clips("hyp.tsv", ["Dog", "cat"]))
    assert "'Dog' is read as the reference's 'dog'" in result.stderr
    assert scored(kcat, "ref.tsv", "hyp.tsv")["ACC"] == 1


def test_an_empty_file_of_events_scores_nothing(kcat):
    reference = table("ref.tsv", EVENTS, "a.wav 0 1 dog", "b.wav 0 1 dog")
    Path("hyp.txt").touch()
    score = scored(kcat, reference, "hyp.txt", "--mode", "events")
    assert (score["FOVERLAP"], score["SEGMENT_ER"]) == (0, 1)


def test_results_saved_in_the_reference_folder_are_not_their_own_reference(kcat):
    for name in "sounds/dog/a.wav", "sounds/cat/b.wav":
        Path(name).parent.mkdir(parents=True)
        Path(name).touch()
    rows = "dog/a.wav dog 1.000", "cat/b.wav dog 0.731"
    hypothesis = table("sounds/hyp.tsv", f"{CLIPS} confidence", *rows)
    assert scored(kcat, "sounds", hypothesis)["ACC"] == 0.5
    assert "kcat's own results" in kcat("convert", "sounds").stderr


def tags(name, labels):
    rows = (f"{at}.wav {label}" for at, clip in enumerate(labels.split()) for label in clip)
    return table(name, CLIPS, *rows)


def test_clips_with_several_labels_are_scored_as_tags(kcat):
    files = tags("ref.tsv", "ab a c? ?"), tags("hyp.tsv", "a ab c b")
    score = scored(kcat, *files)
    assert "ACC" not in score
    assert [score[key] for key in ("clips", "MICRO_F1", "MACRO_F1")] == pytest.approx(
        [3, 0.75, 2 / 3]
    )
    assert ["b", "1", "1", "0", "0.0%", "0.0%", "0.0%"] in words(kcat("score", *files))
    assert "no confusion matrix" in kcat("score", *files, "--confusion", fails=True).stderr
    assert "several labels" in kcat("report", *files, "-o", "r.html", fails=True).stderr


def test_question_marks_leave_single_labels_single(kcat):
    score = scored(kcat, tags("ref.tsv", "a? b ? ?"), tags("hyp.tsv", "a a a"))
    assert (score["clips"], score["ACC"]) == (2, 0.5)


def test_systems_are_compared_as_tags_if_one_gives_several(kcat):
    files = tags("ref.tsv", "a " * 6), tags("x.tsv", "ab " * 6), tags("y.tsv", "a " * 6)
    assert words(kcat("compare", *files))[1][:4] == ["x", "50.0%", "100.0%", "66.7%"]
    assert kcat("sigtest", *files).stdout.endswith(
        "\nThe best system, y, beats the second, x: MICRO_F1 100.0% against 66.7%, "
        "with p = 0.0312 by the permutation test over 6 clips.\n"
    )
    macro = kcat("sigtest", *files, "--metric", "macro-f1", "--format", "latex").stdout
    assert macro.endswith("\n% The best systems, x and y, tie at MACRO_F1 100.0%.\n")
    assert "unknown metric 'ACC'" in kcat("sigtest", *files, "--metric", "ACC", fails=True).stderr


def test_the_verdict_follows_the_test_to_trust(kcat):
    def verdict(*args):
        return kcat("sigtest", *args).stdout.splitlines()[-1]

    systems = clips("y.tsv", "b" * 8), clips("x.tsv", "a" * 8)
    grouped = table("g.tsv", f"{CLIPS} group", *(f"{at}.wav a g{at // 4}" for at in range(8)))
    assert "too few groups (2) to tell whether the best system, x," in verdict(grouped, *systems)
    reference, close = clips("ref.tsv", "a" * 8), clips("z.tsv", "a" * 7 + "b")
    assert "x, is not shown to beat the second, z:" in verdict(reference, *systems, close)
    events = [
        table(f"{name}.tsv", EVENTS, *(f"{at}.wav 0 {offset} a" for at in range(6)))
        for name, offset in (("ref", 4), ("x", 2), ("y", 3), ("z", 1))
    ]
    assert "system, y, beats the second, x" in verdict(*events, "--metric", "segment-er")
    assert "too few recordings" in verdict(*events, "--correction", "holm")


def test_time_recall_shows_the_miss_that_capture_excuses(kcat):
    reference = table("ref.tsv", EVENTS, "r.wav 0 2 a", "r.wav 0 2 b")
    score = scored(kcat, reference, table("hyp.tsv", EVENTS, "r.wav 0 2 a"))
    assert (score["CAPTURE"], score["TIME_RECALL"], score["CAPTURE_INTERVAL"]) == (1, 0.5, None)


def test_event_intervals_resample_recordings_or_groups(kcat):
    found = table("hyp.tsv", EVENTS, *(f"{at}.wav" + " 0 1 a" * (at < 50) for at in range(100)))
    reference = table("ref.tsv", EVENTS, *(f"{at}.wav 0 1 a" for at in range(100)))
    ends = scored(kcat, reference, found)["TIME_RECALL_INTERVAL"]
    assert ends == pytest.approx([0.4, 0.6], abs=0.011)
    table(reference, f"{EVENTS} group", *(f"{at}.wav 0 1 a g{at // 50}" for at in range(100)))
    line = "interval CAPTURE 0.0% to 100.0% (95%, resampled by group)"
    assert line.split() in words(kcat("score", reference, found))


@pytest.fixture
def saved_scores():
    """For 360 s of r.wav: class a scores 0.5 from 10 to 20 s, and 0.9 from 100 to 110 s."""
    scores = np.zeros((360, 1))
    scores[10:20], scores[100:110] = 0.5, 0.9
    corpus = Corpus((Span("r.wav", Path("r.wav").absolute()),))
    sizes = {"lengths": [360], "durations": [360.0], "dimension": 1, "step": 100}
    write_archive(
        Path("s.h5"), FrontEnd("base"), corpus, frames=[scores], skipped={}, classes=("a",), **sizes
    )
    return "--scores", "s.h5"


def test_psds_and_false_alarms_are_over_judged_time(kcat, saved_scores):
    reference = table("ref.tsv", EVENTS, "r.wav 10 20 a", "r.wav 180 400 ?")
    files = reference, table("hyp.tsv", EVENTS, "r.wav 100 110 a", "r.wav 200 210 a")
    score = scored(kcat, *files, *saved_scores)
    expected = {"PSDS1": 0.8, "PSDS2": 0.8, "FALSE_ALARMS_PER_HOUR": 20, "unjudged": 180}
    assert {key: score[key] for key in expected} == pytest.approx(expected)
    assert ["PSDS1", "0.800"] in words(kcat("score", *files, *saved_scores))


@pytest.mark.parametrize(
    ("truth", "header", "found", "message"),
    [
        ("r.wav 0 1 b", EVENTS, "r.wav 0 1 a", "no scores for b, which ref.tsv names"),
        ("r.wav 0 1 a", EVENTS, "r.wav 0 1 b", "no scores for b, which hyp.tsv names"),
        ("q.wav 0 1 a", EVENTS, "q.wav 0 1 a", "s.h5 has no scores for q.wav"),
        ("r.wav 0 1 a", EVENTS, "r.wav 0 400 a", "it has scores for 360.000 s of r.wav"),
        ("r.wav 0 1 a", SPANS, "r.wav 0 1 a", "none for clips; decode again"),
    ],
)
def test_scores_that_do_not_fit_are_refused(kcat, saved_scores, truth, header, found, message):
    files = table("ref.tsv", EVENTS, truth), table("hyp.tsv", header, found)
    assert message in kcat("score", *files, *saved_scores, fails=True).stderr


def test_whole_clips_are_scored_against_the_classes_of_a_timed_reference(kcat):
    rows = "a.wav 0 1 dog", "a.wav 2 3 dog", "a.wav 1 2 cat", "b.wav"
    truth = table("truth.tsv", "filename onset offset event_label", *rows)
    result = scored(kcat, truth, table("found.tsv", "filename label", "a.wav dog", "b.wav others"))
    assert (result["MICRO_PREC"], result["MICRO_RECALL"]) == (1, 0.5)


def test_psds_leaves_out_a_recording_that_could_not_be_decoded(kcat, toy_model, toy_stream):
    rows, results = [f"{toy_stream[0]} {on} {off} {label}" for on, off, label in toy_stream[1]], []
    for more in [], ["gone.wav 0 1 hum"]:
        truth = table("truth.tsv", "filename onset offset event_label", *rows, *more)
        options = "--continuous", "--skip-bad", "-o", "found.tsv", "--scores", "s.h5"
        kcat("decode", toy_model(), truth, *options)
        results.append(scored(kcat, truth, "found.tsv", "--scores", "s.h5")["PSDS1"])
    assert results[0] == results[1] > 0.9
