"""Training from the command line: in one step and in stages, on sound and on odd data."""

import shutil

import numpy as np
import pytest
import toy

from kcat.data.example import parts_of
from kcat.data.examples import Examples
from kcat.io.archive import Archive
from kcat.systems.registry import load_learned, load_model

TRUTH = [label for label in toy.CLASSES for _ in range(2)]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_of(folder, path, keep=slice(None), label=lambda file: file.parent.name):
    files = sorted(folder.rglob("*.wav"))[keep]
    return toy.write_table(path, "filename label", [(file, label(file)) for file in files])


@pytest.mark.parametrize(
    "system", ["gmm-base", "erg2-base", "fwd3-ica1", "erg2-lda3", "auto-cepstra", "knn-bands"]
)
def test_each_kind_of_system_labels_new_clips(kcat, toy_model, toy_tests, system):
    assert toy.labels(kcat("decode", toy_model(system), toy_tests).stdout) == TRUTH
    assert f"system: {system}\n" in kcat("info", toy_model(system)).stdout


@pytest.mark.parametrize("method", ["ica", "lda"])
def test_the_stages_on_part_of_an_archive_equal_train(kcat, toy_clips, tmp_path, method):
    part = table_of(toy_clips, tmp_path / "part.tsv", slice(1, None, 2))
    kcat("extract-feats", toy_clips, "all.h5", "--type", "logmel", "--rate", toy.RATE)
    kcat(f"estimate-{method}", "all.h5", "map.h5", "--context", 3, "--labels", part)
    shape = "--transform", "map.h5", "--topology", "fwd2", "--gaussians", 4
    kcat("kmeans-init", "all.h5", part, "init.h5", *shape)
    kcat("train-hmm", "all.h5", part, "init.h5", "staged.h5", "--rounds", 3)
    kcat("train", part, "direct.h5", "--system", f"fwd2-{method}3", *toy.SMALL)
    np.testing.assert_equal(toy.contents("staged.h5"), toy.contents("direct.h5"))


def test_training_on_an_archive_equals_training_on_its_audio(kcat, toy_archive, toy_model):
    kcat("train", toy_archive, "m.h5", "--system", "erg2-base", *toy.SMALL[2:])
    np.testing.assert_equal(toy.contents("m.h5"), toy.contents(toy_model()))


def test_no_output_depends_on_the_job_count_or_the_order_of_rows(kcat, tmp_path):
    clips = toy.write_clips(tmp_path / "clips", range(3), seconds=7)  # enough to be shared out

    def run(jobs, order):
        table, shared = table_of(clips, tmp_path / "t.tsv", slice(None, None, order)), ("-j", jobs)
        kcat("extract-feats", table, "f.h5", "--rate", toy.RATE, *shared)
        kcat("train", table, "m.h5", "--system", "erg2-ica3", *toy.SMALL, *shared)
        commands = (
            ("decode", "m.h5", table, "--n-best", 3),
            ("decode", "m.h5", *sorted(clips.rglob("*.wav"))[::order], "--continuous"),
            ("crossval", "f.h5", "--system", "knn-base", "--folds", 3),
        )
        texts = [kcat(*command, *shared).stdout for command in commands]
        return texts, (tmp_path / "f.h5").read_bytes(), (tmp_path / "m.h5").read_bytes()

    assert run(1, 1) == run(3, -1)


@pytest.mark.parametrize("topology", ["gmm", "erg3", "fwd3"])
def test_the_likelihood_log_rises(kcat, toy_archive, tmp_path, topology):
    kcat("kmeans-init", toy_archive, toy_archive, "i.h5", "--topology", topology)
    kcat("train-hmm", toy_archive, toy_archive, "i.h5", "m.h5", "--rounds", 4, "--log", "log.txt")
    rows = (tmp_path / "log.txt").read_text().splitlines()[-3:]
    history = np.array([row.split()[1:] for row in rows], float)
    assert np.diff(history).min() > -0.01
    assert (history[:, -1] > history[:, 0]).all()


def test_gaussians_are_shared_among_states_or_chosen_by_bic(kcat, toy_archive, tmp_path):
    def sizes(gaussians):
        kcat("kmeans-init", toy_archive, toy_archive, "i.h5", "--gaussians", gaussians)
        return load_model(tmp_path / "i.h5").hmms.mixtures.sizes.reshape(3, 3)

    assert sizes(8).tolist() == [[3, 3, 2]] * 3
    assert sizes("bic").sum(axis=1).max() <= 3 + 5 * 56 // 50


def test_variants_have_models_of_their_own_and_answer_as_their_class(kcat, toy_archive, tmp_path):
    entries = [("beep", "tone", 0), ("hum", "tone", 0), ("hiss", "noise", 2)]
    words = toy.write_table(tmp_path / "d.tsv", "variant label min_duration", entries)
    kcat("train", toy_archive, "m.h5", "--system", "gmm-base", "--dict", words)
    assert set(toy.labels(kcat("decode", "m.h5", toy_archive).stdout)) == {"tone"}  # all under 2 s
    variants = toy.labels(kcat("decode", "m.h5", toy_archive, "--variants").stdout)
    assert (variants[:5], variants[-5:]) == (["beep"] * 5, ["hum"] * 5)


def test_unlabelled_time_is_others_and_overlap_is_left_out(kcat, tmp_path):
    events = [(0.5, 1.5, "beep"), (1.0, 2.0, "hum"), (1.2, 1.8, "hum")]
    toy.write(tmp_path / "a.wav", toy.recording(events, 3, 0))
    toy.write(tmp_path / "quiet.wav", toy.recording([], 1, 1))
    rows = [*(("a.wav", *event) for event in events), ("quiet.wav", "", "", "")]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset event_label", rows)
    kcat("extract-feats", table, "f.h5", "--rate", toy.RATE)
    examples = Examples.load(tmp_path / "f.h5", None, None, scenes=False)
    assert {name: parts_of(items) for name, items in examples.by_variant.items()} == {
        "beep": [(0, 50, 100)],
        "hum": [(0, 150, 200)],
        "others": [(0, 0, 50), (0, 200, 300), (1, 0, 100)],
    }
    said = kcat("train", "f.h5", "m.h5", "--system", "gmm-base", "--gaussians", 1).stderr
    assert "overlap in 1.0 s of the labelled time (50.0%)" in said
    found = kcat("decode", "m.h5", "quiet.wav", "--continuous").stdout
    assert found.splitlines()[1].split() == ["quiet.wav"]


def test_stacking_never_crosses_into_another_clip(kcat, toy_archive, tmp_path):
    kcat("estimate-ica", toy_archive, "ica.h5", "--context", 5, "--scenes")
    archive, transform = Archive(toy_archive), load_learned(tmp_path / "ica.h5")
    examples = Examples.load(toy_archive, None, None, scenes=True).through(transform)
    alone = [transform.apply(archive.read(at)) for at in range(15)]
    np.testing.assert_array_equal([examples.read(item.whole) for item in examples.items], alone)
    np.testing.assert_allclose(np.cov(np.concatenate(alone).T), np.eye(13), atol=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "system", ["erg4-base", "fwd4-ica7", "gmm-lda3", "knn-combined", "gmm-lpc"]
)
@pytest.mark.parametrize("sound", [True, False], ids=["one beep", "all silent"])
def test_silence_scraps_and_lone_examples_give_finite_results(kcat, tmp_path, system, sound):
    toy.write(tmp_path / "c/beep/a.wav", toy.clip("beep", 0) * sound)
    toy.write(tmp_path / "c/mute/a.wav", np.zeros(4000))
    toy.write(tmp_path / "c/tick/a.wav", np.array([0.5, -0.5, 0.2]) * sound)
    toy.write(tmp_path / "z.wav", np.sign(toy.clip("hiss", 0)))
    kcat("train", "c", "m.h5", "--system", system, "--rate", toy.RATE)
    found = toy.rows(kcat("decode", "m.h5", "c", "z.wav").stdout)
    events = toy.rows(kcat("decode", "m.h5", "c", "z.wav", "--continuous").stdout)
    assert all(0 <= float(row.get("confidence") or 0) <= 1 for row in found + events)
    if sound:
        assert [row["label"] for row in found[:3]] == ["beep", "mute", "others"]


def test_odd_labels_and_names_stay_text(kcat, toy_clips, toy_stream, tmp_path):
    names = {"beep": "=1+1", "hiss": "[red]", "hum": "a/b 50%_é"}
    shutil.copytree(toy_clips, tmp_path / "[bold] 音")
    table = table_of(
        tmp_path / "[bold] 音", tmp_path / "t.tsv", label=lambda f: names[f.parent.name]
    )
    kcat("extract-feats", table, "f.h5", "--rate", toy.RATE)
    kcat("train", "f.h5", "m.h5", "--system", "gmm-base", "--gaussians", 2)
    for file in "f.h5", "m.h5", table:
        described = kcat("info", file).stdout
        assert all(name in described for name in names.values())
    kcat("decode", "m.h5", "f.h5", "-o", "hyp.tsv")
    assert '"ACC": 1.0' in kcat("score", table, "hyp.tsv", "--json").stdout
    kcat("decode", "m.h5", toy_stream[0], "--continuous", "-o", "events.tsv")
    kcat("estimate-grammar", "events.tsv", "g.tsv")
    kcat("decode", "m.h5", toy_stream[0], "--continuous", "--grammar", "g.tsv", "-o", "again.tsv")
    assert (tmp_path / "again.tsv").read_text() == (tmp_path / "events.tsv").read_text()
    words = toy.write_table(tmp_path / "d.tsv", "variant label", [("=1+1", "x")])
    arguments = "train", "f.h5", "m.h5", "--system", "gmm-base", "--dict", words
    assert "lacks the label '[red]'" in kcat(*arguments, fails=True).stderr
