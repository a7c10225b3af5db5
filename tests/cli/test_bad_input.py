"""Bad input gets one short message with the cause, and leaves nothing behind."""

import shutil

import h5py
import numpy as np
import pytest
import toy
from audio_files import encode

TRAIN = "out.h5 --system gmm-base"
CASES = {
    f"train absent {TRAIN}": "absent: no such file",
    f"train empty {TRAIN}": "empty",
    f"train lost.tsv {TRAIN}": "lost.wav",
    f"train backwards.tsv {TRAIN}": "backwards.tsv:3",
    f"train late.tsv {TRAIN}": "late.tsv:2: the span from 0.100 to 9.000 s runs past the end",
    f"train hidden.tsv {TRAIN}": "no usable example of hum",
    f"train crowd.tsv {TRAIN}": "more classes than the limit of 2,000",
    f"train a.wav {TRAIN}": "it has no label",
    f"train base.h5 {TRAIN} --dict few.tsv": "lacks the label 'hiss'",
    f"train base.h5 {TRAIN} --dict many.tsv": "no usable example of drip",
    f"train base.h5 {TRAIN} --dict absent.tsv": "absent.tsv",
    f"train base.h5 {TRAIN} --rate 16000": "rate is 8000, not 16000",
    f"train base.h5 {TRAIN} --gaussians many": "give a number from 1, or bic",
    f"train base.h5 {TRAIN} --gaussians 5000": "the limit is 4,096",
    f"train base.h5 {TRAIN} --neighbours 3": "--neighbours does not apply to gmm-base",
    f"train base.h5 {TRAIN} --false-alarms 3": "--false-alarms does not apply to gmm-base",
    "train base.h5 out.h5 --false-alarms 0": "--false-alarms is 0.0; it must be a number above 0",
    "train base.h5 out.h5 --false-alarms 3 --scenes": "--false-alarms does not apply to scenes",
    "crossval base.h5 --false-alarms 3": "--false-alarms needs --continuous",
    "train base.h5 out.h5 --system gmm-ica7": "features is base, not logmel",
    "train base.h5 out.h5 --system erg99-base": "the limit is 32",
    "train base.h5 out.h5 --system gmm-ica999": "the limit is 101",
    "train base.h5 out.h5 --system gnm-base": "did you mean 'gmm'",
    "train base.h5 a.wav/m.h5 --system knn-base": "a.wav/m.h5: cannot write it",
    "extract-feats text.wav out.h5": "text.wav",
    "extract-feats a.wav out.h5 --channel 3": "a.wav",
    "extract-feats a.wav a.wav/f.h5": "a.wav",
    "estimate-ica base.h5 out.h5 --contrast cubic": "unknown contrast 'cubic'",
    "estimate-ica base.h5 out.h5 --context 500": "the limit is 101",
    "estimate-ica a.wav out.h5": "a.wav: not an HDF5 file",
    "estimate-lda model.h5 out.h5": "model.h5: expected an archive of features",
    "estimate-grammar base.h5 out.tsv": "needs labels with onsets",
    "kmeans-init base.h5 lost.tsv out.h5": "base.h5 has no features for",
    "kmeans-init base.h5 base.h5 out.h5 --topology ring": "unknown topology 'ring'",
    "kmeans-init base.h5 base.h5 out.h5 --transform ica.h5": "features is base, not logmel",
    "kmeans-init base.h5 base.h5 out.h5 --transform model.h5": "expected a transform",
    "train-hmm logmel.h5 logmel.h5 model.h5 out.h5": "logmel.h5: these features do not fit",
    "train-hmm base.h5 base.h5 ica.h5 out.h5": "expected the HMMs",
    "decode model.h5 logmel.h5 -o out.tsv": "logmel.h5: these features do not fit",
    "decode model.h5 base.h5 a.wav": "give an archive on its own",
    "decode base.h5 a.wav": "base.h5: expected a model",
    "decode absent.h5 a.wav": "absent.h5: no such file",
    "decode foreign.h5 a.wav": "foreign.h5: an HDF5 file, but not one of kcat's",
    "decode newer.h5 a.wav": "newer.h5: written by a newer kcat",
    "decode cut.h5 a.wav": "cut.h5: a truncated or damaged",
    "decode gutted.h5 a.wav": "gutted.h5: a truncated or damaged",
    "decode garbled.h5 a.wav": "garbled.h5: a truncated or damaged",
    "decode model.h5 cut.h5": "cut.h5: a truncated or damaged",
    "decode model.h5 a.wav --beam 3": "--beam needs --continuous",
    "decode model.h5 a.wav --continuous --sensitivity 1": "between 0 and 1",
    "decode model.h5 a.wav --sensitivity hum=0.7": "--sensitivity needs --continuous",
    "decode model.h5 a.wav --continuous --sensitivity hum=nan": "between 0 and 1",
    "decode model.h5 a.wav --continuous --sensitivity hum": "hum: write S or CLASS=S",
    "decode model.h5 a.wav --continuous --sensitivity hum=0,7": "decimals with a point",
    "decode model.h5 a.wav --continuous --sensitivity humm=0.7": "'humm'; did you mean 'hum'",
    "decode model.h5 a.wav --continuous --sensitivity =0.7": "unknown class ''",
    "listen model.h5 - --sensitivity drip=0.7": "unknown class 'drip'; choose from beep, hiss",
    "listen model.h5 - --sensitivity hum=0.7 --sensitivity Hum=0.6": "twice for 'Hum'",
    "listen model.h5 - --sensitivity 0.7 --sensitivity 0.6": "twice for all classes",
    "decode model.h5 a.wav --continuous --penalty inf": "penalty is inf",
    "decode model.h5 a.wav --continuous --grammar few.tsv": "few.tsv: a grammar needs",
    "decode model.h5 a.wav --continuous --grammar drip.tsv": "no event class 'drip'",
    "decode model.h5 a.wav --continuous --grammar weights.tsv": "weights.tsv:2",
    "listen model.h5 a.wav": "use decode --continuous",
    "crossval base.h5 --system knn-base --folds 2 --leave-one-out": "not both",
    "crossval base.h5 --system knn-base --min-recordings 6": "no class has 6 recordings",
    "crossval base.h5 --system knn-base --train-seconds inf": "--train-seconds",
    "decode model.h5 a.wav --continuous --grammar thousand.tsv": "decimals or thousands",
    "decode model.h5 a.wav --continuous --grammar again.tsv": "no event class '<start>'",
    "decode model.h5 lost.tsv --format praat": "unknown format",
    "extract-feats a.wav text.wav": "text.wav: it would be overwritten",
    "decode model.h5 a.wav -o text.wav": "text.wav: it would be overwritten",
    "estimate-grammar hidden.tsv late.tsv": "late.tsv: it would be overwritten",
    "info weights.tsv": "weights.tsv:2",
    "info cut.h5": "cut.h5: a truncated or damaged",
    "info absent": "absent: no such file",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, kcat, toy_clips, toy_archive, toy_model):
    folder = tmp_path_factory.mktemp("bad")
    (folder / "empty").mkdir()
    (folder / "text.wav").write_text("not a sound")
    toy.write(folder / "a.wav", toy.clip("beep", 0))
    for name, (header, *rows) in {
        "lost": ["filename label", "a.wav beep", "lost.wav hum"],
        "backwards": ["filename onset offset label", "a.wav 0 0.1 hum", "a.wav 0.5 0.2 beep"],
        "late": ["filename onset offset label", "a.wav 0.1 9 beep"],
        "hidden": ["filename onset offset label", "a.wav 0.1 0.7 beep", "a.wav 0.3 0.4 hum"],
        "crowd": ["filename label", *(f"{at}.wav class{at}" for at in range(2001))],
        "few": ["variant label", "beep beep"],
        "many": ["variant label", *(f"{name} {name}" for name in (*toy.CLASSES, "drip"))],
        "thousand": ["from to count", "beep hum 1,200"],
        "again": ["from to", "beep <start>"],
        "drip": ["from to", "beep drip"],
        "weights": ["from to weight", "beep hum -1"],
    }.items():
        toy.write_table(folder / f"{name}.tsv", header, map(str.split, rows))
    shutil.copy(toy_archive, folder / "base.h5")
    kcat("extract-feats", toy_clips, folder / "logmel.h5", "--type", "logmel", "--rate", toy.RATE)
    kcat("estimate-ica", folder / "logmel.h5", folder / "ica.h5", "--context", 1)
    model = toy_model().read_bytes()
    for name in "model", "newer", "gutted":
        (folder / f"{name}.h5").write_bytes(model)
    (folder / "cut.h5").write_bytes(model[:-100])
    (folder / "garbled.h5").write_bytes(model.replace(b"base", b"case"))
    h5py.File(folder / "foreign.h5", "w").close()
    with (
        h5py.File(folder / "newer.h5", "r+") as newer,
        h5py.File(folder / "gutted.h5", "r+") as cut,
    ):
        newer.attrs["format_version"] = 99
        del cut["hmms/mixtures"]
    return folder


@pytest.mark.parametrize(("command", "cause"), CASES.items(), ids=CASES)
def test_the_cause_is_named_and_nothing_is_written(kcat, folder, monkeypatch, command, cause):
    monkeypatch.chdir(folder)
    before = set(folder.rglob("*"))
    result = kcat(*command.split(), fails=True)
    assert cause in result.stderr.partition("error: ")[2]
    assert (result.stdout, set(folder.rglob("*"))) == ("", before)


@pytest.fixture
def spoiled(toy_clips, tmp_path, monkeypatch):
    """Four bad files among the clips. The Matroska file's NaN shows only when it is decoded."""
    monkeypatch.chdir(tmp_path)
    clips = shutil.copytree(toy_clips, tmp_path / "clips")
    (clips / "beep/empty.wav").touch()
    (clips / "hum/cut.wav").write_bytes((clips / "hum/hum0.wav").read_bytes()[:30])
    toy.write(clips / "hum/nan.wav", np.array([0, np.nan, 0]), subtype="FLOAT")
    encode(clips / "hiss/nan.mka", "pcm_f32le", samples=np.full(9600, np.nan, np.float32))
    return "empty.wav", "cut.wav", "nan.wav", "nan.mka"


def test_bad_files_are_listed_at_once(kcat, spoiled, tmp_path):
    said = kcat("extract-feats", "clips", "f.h5", fails=True).stderr
    assert all(name in said for name in (*spoiled[:3], "--skip-bad"))
    for name in spoiled[:3]:
        next(tmp_path.rglob(name)).unlink()
    assert "nan.mka" in kcat("extract-feats", "clips", "f.h5", fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["clips"]


def test_skip_bad_equals_clean_data_through_every_stage(kcat, spoiled, toy_clips, toy_model):
    kcat("extract-feats", "clips", "f.h5", "--rate", toy.RATE, "--skip-bad")
    described = kcat("info", "f.h5").stdout
    assert all(name in described for name in spoiled)
    for method in "ica", "lda":
        kcat(f"estimate-{method}", "f.h5", "t.h5", "--labels", "clips", "--context", 1)
    kcat("kmeans-init", "f.h5", "clips", "i.h5", "--topology", "erg2", "--gaussians", 4)
    kcat("train-hmm", "f.h5", "clips", "i.h5", "staged.h5", "--rounds", 3)
    said = kcat("train", "clips", "m.h5", "--system", "erg2-base", *toy.SMALL, "--skip-bad").stderr
    assert [said.count(name) for name in spoiled] == [1] * 4
    for model in "staged.h5", "m.h5":
        np.testing.assert_equal(toy.contents(model), toy.contents(toy_model()))
    expected = kcat("decode", "m.h5", toy_clips).stdout
    result = kcat("decode", "m.h5", "clips", "--skip-bad", "--scores", "s.h5")
    assert (result.stdout, result.stderr.count("nan.mka")) == (expected, 1)
    assert kcat("decode", "m.h5", "f.h5", "--labels", "clips").stdout == expected
    crossval = "crossval", "--system", "knn-bands", "--rate", toy.RATE
    assert kcat(*crossval, "clips", "--skip-bad").stdout == kcat(*crossval, toy_clips).stdout


@pytest.mark.parametrize("command", ["train {} out.h5", "crossval {}"])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a.wav", "it has no label"),
        ("hidden.tsv --dict few.tsv", "lacks the label 'hum'"),
        ("hidden.tsv --dict many.tsv", "no usable example of drip"),
        ("lost.tsv --skip-bad", "no usable example of hum"),
    ],
)
def test_labels_are_refused_before_extraction(kcat, folder, monkeypatch, command, source, cause):
    monkeypatch.chdir(folder)
    monkeypatch.delattr("kcat.data.extract.extract")
    assert cause in kcat(*command.format(source).split(), fails=True).stderr


def test_a_class_that_decoding_loses_is_not_dropped_in_silence(kcat, spoiled, tmp_path):
    for path in tmp_path.glob("clips/hiss/*.wav"):
        path.unlink()
    result = kcat("train", "clips", *TRAIN.split(), *toy.SMALL, "--skip-bad", fails=True)
    assert "no usable example of hiss" in result.stderr


def test_info_takes_dictionaries_and_grammars(kcat, folder):
    assert "kind: dictionary\nclasses: 4\n" in kcat("info", folder / "many.tsv").stdout
    assert kcat("info", folder / "drip.tsv").stdout.split()[-2:] == ["beep", "1"]
