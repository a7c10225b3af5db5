from pathlib import Path

import pytest

from kcat.report.evaluate import system_names


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a/gmm-base.tsv b/erg3-ica7.tsv", ["gmm-base", "erg3-ica7"]),
        ("exp/gmm-base/test/hyp.tsv exp/erg3-ica7/test/hyp.tsv", ["gmm-base", "erg3-ica7"]),
        ("bic/gmm/h.tsv bic/erg/h.tsv fixed/gmm/h.tsv", ["bic/gmm", "bic/erg", "fixed/gmm"]),
        ("a.tsv a.csv", ["a.tsv", "a.csv"]),
        ("a.tsv b.tsv x/../a.tsv", ["a", "b", "a (2)"]),
    ],
)
def test_system_names(paths, names):
    assert system_names([Path(path) for path in paths.split()]) == names


def test_label_files_that_name_no_recording_are_paired(kcat, tmp_path):
    (truth := tmp_path / "truth.txt").write_text("1\t2\tbeep\n")
    (found := tmp_path / "found.txt").write_text("1\t2\tbeep\n")
    assert '"EVENT_F1": 1.0' in kcat("score", truth, found, "--json").stdout
    (tmp_path / "found.wav").touch()  # now it is the track of another recording
    assert "has no reference" in kcat("score", truth, found, fails=True).stderr


def test_results_in_the_place_of_the_reference_get_a_warning(kcat, tmp_path):
    (truth := tmp_path / "truth.tsv").write_text("filename\tlabel\na.wav\tbeep\n")
    (found := tmp_path / "found.tsv").write_text(
        "filename\tlabel\tconfidence\na.wav\tbeep\t0.900\n"
    )
    assert "found.tsv: the reference is a recogniser's" in kcat("score", found, truth).stderr
    assert not kcat("score", truth, found).stderr
