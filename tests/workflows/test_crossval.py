import numpy as np
import pytest
import toy
from sklearn.neighbors import KNeighborsClassifier

from kcat.core.stream import whole
from kcat.io.archive import Archive
from kcat.systems.knn.neighbours import summarise
from kcat.systems.registry import load_model

COLUMNS = "filename label group"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def rows(toy_clips):
    """Labels that the sounds do not predict, so that any leak shows. Groups span classes."""
    files = sorted(toy_clips.rglob("*.wav"))
    return [(file, "xyz"[at % 3], f"g{at // 2 % 4}") for at, file in enumerate(files)]


@pytest.mark.parametrize(
    "options",
    [
        ("gmm-mfcc", "--rounds", 3),
        ("knn-bands", "--window", 0.2, "--neighbours", 3),
        ("gmm-ica3-mfcc", "--rounds", 1, "--dimensions", 3),
        ("erg2-base", "--rounds", 1, "--gaussians", 2),
    ],
    ids=lambda options: options[0],
)
def test_leaving_one_out_equals_training_without_that_group(kcat, tmp_path, rows, options):
    training = "--rate", toy.RATE, "--system", *options
    everything = toy.write_table(tmp_path / "all.tsv", COLUMNS, rows)
    found = toy.rows(kcat("crossval", everything, "--leave-one-out", *training).stdout)
    assert len(found) == len(rows)
    for group in "g0", "g3":
        toy.write_table(tmp_path / "rest.tsv", COLUMNS, [r for r in rows if r[2] != group])
        toy.write_table(tmp_path / "held.tsv", COLUMNS, [r for r in rows if r[2] == group])
        kcat("train", "rest.tsv", "m.h5", *training)
        expected = toy.rows(kcat("decode", "m.h5", "held.tsv").stdout)
        assert [row for row in expected if row in found] == expected


def test_a_rare_class_is_trained_but_not_tested(kcat, tmp_path, toy_clips):
    files = sorted(toy_clips.rglob("*.wav"))
    labelled = [(file, file.parent.name) for file in files[:10]] + [(files[10], "hum")]
    labelled[0] = files[11], "beep"  # a hum, which only the rare class can explain
    table = toy.write_table(tmp_path / "t.tsv", "filename label", labelled)
    options = "--system", "knn-bands", "--rate", toy.RATE, "--leave-one-out", "--ref", "ref.tsv"
    result = kcat("crossval", table, *options, "-o", "hyp.tsv")
    assert "fewer than 5 recordings: hum" in result.stderr
    assert toy.labels((tmp_path / "hyp.tsv").read_text()) == ["beep"] * 4 + ["hiss"] * 5 + ["hum"]
    assert '"ACC": 0.9,' in kcat("score", "ref.tsv", "hyp.tsv", "--json").stdout


def test_the_sources_own_folds_are_used_and_their_leaks_reported(kcat, tmp_path, toy_clips):
    files = sorted(toy_clips.rglob("*.wav"))
    rows = [(file, file.parent.name, file.stem[-1], file.parent.name) for file in files]
    table = toy.write_table(tmp_path / "t.tsv", "filename label group fold", rows)
    result = kcat("crossval", table, "--system", "knn-bands", "--rate", toy.RATE)
    assert "5 groups span the source's own folds" in result.stderr
    assert "Right: 0.0% of clips" in result.stderr  # each fold holds out a whole class


def test_lengths_limit_what_is_heard(kcat, toy_archive):
    def right(*options):
        found = kcat("crossval", toy_archive, "--system", "knn-base", "--scenes", *options).stdout
        return sum(row["label"] in row["filename"] for row in toy.rows(found))

    assert right() == 15
    assert right("--test-seconds", 0.1) < 12  # every clip starts with the same faint noise
    assert right("--train-seconds", 0.1) < 12


def test_events_can_be_cross_validated(kcat, toy_archive):
    options = "--system", "gmm-base", "--gaussians", 2, "--rounds", 2, "--folds", 2
    found = toy.events(kcat("crossval", toy_archive, *options, "--continuous").stdout)
    toy.assert_near(found, [(0.15, 0.65, label) for label in toy.CLASSES for _ in range(5)])


def test_knn_equals_scikit_learn_with_the_shared_mahalanobis_distance(kcat, tmp_path, rows):
    table = toy.write_table(tmp_path / "t.tsv", COLUMNS, rows)
    kcat("extract-feats", table, "f.h5", "--type", "zcr+centroid", "--rate", toy.RATE)
    kcat("train", "f.h5", "m.h5", "--system", "knn-zcr+centroid", "--window", 0.09)
    archive, model = Archive(tmp_path / "f.h5"), load_model(tmp_path / "m.h5")
    frames = np.concatenate([archive.read(at) for at in range(15)])
    points, classes = summarise(frames, 6).astype(float), np.arange(15).repeat(9) % 3
    means = np.array([points[classes == at].mean(axis=0) for at in range(3)])
    metric = {"VI": np.linalg.inv(np.cov((points - means[classes]).T))}
    oracle = KNeighborsClassifier(1, metric="mahalanobis", metric_params=metric, algorithm="brute")
    shifted = frames[3:-3]
    expected = oracle.fit(points, classes).predict(summarise(shifted, 6).astype(float))
    [votes] = model.scorer().push(shifted)
    assert np.mean(votes.argmax(axis=1) == expected) > 0.95  # kcat's covariance is regularised


def test_several_lengths_from_one_training_equal_a_run_for_each(kcat, tmp_path, toy_archive):
    run = "crossval", toy_archive, "--system", "knn-base", "--scenes"
    both = "--test-seconds", 0.1, "--test-seconds", 5
    kcat(*run, *both, "-o", "lengths")
    for seconds in 0.1, 5:
        kcat(*run, "--test-seconds", seconds, "-o", "alone/hyp.tsv")
        alone = (tmp_path / "alone/hyp.tsv").read_text()
        assert (tmp_path / "lengths" / f"knn-base@{seconds}.tsv").read_text() == alone
    assert "name a folder" in kcat(*run, *both, fails=True).stderr


def test_an_archive_serves_the_features_that_it_holds(kcat, toy_clips):
    held = "mfcc+delta-zcr+combined"
    kcat("extract-feats", toy_clips, "all.h5", "--type", held, "--rate", toy.RATE)
    run = "crossval", "--system", "gmm-zcr+var-bands+mfcc", "--rounds", 2, "--rate", toy.RATE
    assert kcat(*run, "all.h5").stdout == kcat(*run, toy_clips).stdout
    assert "do not fit" in kcat("crossval", "all.h5", "--system", "knn-lpc", fails=True).stderr


def test_a_window_that_lacks_a_frame_is_trained_on_and_has_a_whole_vote(kcat, tmp_path, toy_clips):
    kcat("train", toy_clips, "m.h5", "--system", "knn-bands", "--rate", toy.RATE, "--window", 0.42)
    model = load_model(tmp_path / "m.h5")
    assert (model.window, len(model.points)) == (28, 2 * 15)  # a clip has 54 frames
    votes = whole(model.scorer(), np.full((55, 10), 0.1, np.float32))
    np.testing.assert_array_equal(votes[0], votes[1])


def test_a_recording_of_two_groups_joins_them_and_of_two_folds_is_refused(
    kcat, tmp_path, toy_clips
):
    beep, again, hum = (
        toy_clips / f"{name}.wav" for name in ("beep/beep0", "beep/beep1", "hum/hum0")
    )
    spans = [(beep, 0.2, 0.4, "x", "a"), (beep, 0.4, 0.6, "x", "b"), (again, 0.2, 0.6, "x", "b")]
    spans += [(hum, 0.2, 0.6, "y", "c")]
    options = "--system", "gmm-base", *toy.SMALL
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label group", spans)
    found = kcat("crossval", table, *options, "--leave-one-out", "--min-recordings", 1).stdout
    assert "x" not in toy.labels(found)[:3]  # no model that is tested on an x has heard one
    toy.write_table(table, "filename onset offset label fold", spans)
    assert "must be in one fold" in kcat("crossval", table, *options, fails=True).stderr
