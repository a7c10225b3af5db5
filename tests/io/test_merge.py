"""Several sources, of which a review's table has the last word."""

import pytest
import toy

from kcat.core.errors import KcatError
from kcat.io.merge import merged
from kcat.io.source import read_source
from kcat.workflows.training import Training

HEADER = "filename onset offset event_label coverage"


@pytest.fixture
def rows(tmp_path):
    """The merged rows of class folders, full labels and corrections."""
    for name in "saved/beep/a.wav", "saved/beep/b.wav", "more/beep/a.wav", "long.wav":
        toy.write(tmp_path / name, toy.recording([], 4, seed=len(name)))
    full = [("long.wav", 0, 1, "hum"), ("long.wav", 2, 3, "hum")]
    toy.write_table(tmp_path / "full.tsv", "filename onset offset event_label", full)

    def merge(*sources, corrections=()):
        table = toy.write_table(tmp_path / "c.tsv", HEADER, [(*r, "partial") for r in corrections])
        paths = [*(tmp_path / source for source in sources), *([table] if corrections else [])]
        return [
            (span.path.relative_to(tmp_path).as_posix(), span.times, span.label)
            for span in merged(list(map(read_source, paths))).spans
        ]

    return merge


def test_files_of_one_name_stay_apart_and_one_file_counts_once(rows):
    assert sorted(rows("saved", "more", "saved/../saved")) == [
        (name, None, "beep") for name in ("more/beep/a.wav", "saved/beep/a.wav", "saved/beep/b.wav")
    ]


def test_a_decision_about_a_clip_replaces_its_folder(rows):
    decided = [("saved/beep/a.wav", "", "", "others"), ("saved/beep/b.wav", 1, 2, "Beep")]
    assert [
        (name[-5:], times, label.lower())
        for name, times, label in rows("saved", corrections=decided)
    ] == [
        ("a.wav", None, "?"),
        ("a.wav", None, "others"),
        ("b.wav", None, "?"),
        ("b.wav", (1, 2), "beep"),
    ]


def test_a_clip_that_was_marked_unsure_is_left_out(rows):
    found = rows("saved", corrections=[("saved/beep/a.wav", "", "", "?")])
    assert [label for *_, label in found] == ["?", "beep"]


def test_a_correction_replaces_the_event_that_it_overlaps_and_the_rest_stays_background(rows):
    found = rows("full.tsv", corrections=[("long.wav", 2.1, 3, "beep")])
    assert [row[1:] for row in found] == [((0, 1), "hum"), ((2.1, 3), "beep")]


def test_audio_with_no_label_does_not_become_background_beside_timed_labels(rows):
    with pytest.raises(KcatError, match="it has no label"):
        rows("full.tsv", "saved/beep")


def test_only_judged_time_is_trained_on(tmp_path, rows):
    decided = [(0.5, 1, "beep"), (0.6, 1.1, "others"), (2, 2.5, "others"), (3, 3.5, "?")]
    table = toy.write_table(
        tmp_path / "c.tsv", HEADER, [("long.wav", *d, "partial") for d in decided]
    )
    training = Training.of("gmm-base", rate=toy.RATE)
    with training.features([table], None) as source:
        items = training.examples(source).items
    assert [(i.variant, i.whole[1:], i.checked) for i in items] == [
        ("beep", (50, 100), True),
        ("others", (200, 250), True),
    ]


def test_a_folders_dictionary_serves_the_other_sources_too(tmp_path, rows):
    toy.write_table(tmp_path / "saved/dict.tsv", "variant label", [("beep", "alarm")])
    with Training.of("gmm-base").features(
        [tmp_path / "saved", tmp_path / "full.tsv"], None
    ) as source:
        assert source.dictionary.classes == ("alarm", "hum")


def test_a_rejected_detection_does_not_erase_a_marked_event(rows):
    found = rows("full.tsv", corrections=[("long.wav", 2.1, 3, "others")])
    assert [label for *_, label in found] == ["hum", "hum", "others"]


def test_a_source_is_not_taken_for_the_model(kcat, rows, tmp_path):
    before = (table := tmp_path / "full.tsv").read_bytes()
    assert "comes last" in kcat("train", tmp_path / "saved", table, "--force", fails=True).stderr
    assert table.read_bytes() == before
    assert "a folder; the model" in kcat("train", tmp_path, fails=True).stderr
