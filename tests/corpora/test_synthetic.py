import numpy as np
import pytest
import soundfile

from kcat.corpora import kitchen
from kcat.io.source import read_source
from kcat.io.tables import read_dictionary

SMALL = "--classes", 4, "--recordings", 18, "--seconds", 3, "--rate", 8000


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def nearest_neighbour_accuracy(corpus):
    def spectrum(path):
        power = np.abs(np.fft.rfft(soundfile.read(path)[0])) ** 2
        edges = np.geomspace(len(power) / 200, len(power), 16).astype(int)
        bands = np.log(np.add.reduceat(power, edges[:-1]))
        return bands - bands.mean()

    spectra = np.array([spectrum(span.path) for span in corpus.spans])
    groups = np.array([recording.group for recording in corpus.recordings])
    labels = np.array([span.label for span in corpus.spans])
    distances = np.linalg.norm(spectra[:, None] - spectra, axis=-1)
    distances[groups[:, None] == groups] = np.inf
    return np.mean(labels[distances.argmin(axis=1)] == labels)


def test_the_kitchen_can_be_learnt_but_not_perfectly(kcat, tmp_path, monkeypatch):
    monkeypatch.setattr(kitchen, "TAKES", 1)
    assert "synthetic" in kcat("synth", "kitchen", tmp_path).stderr
    corpus, dictionary = read_source(tmp_path), read_dictionary(tmp_path / "dict.tsv")
    assert dictionary.variants == corpus.labels
    assert "others" in dictionary.classes and len(dictionary.classes) < len(dictionary.variants)
    assert len({span.group for span in corpus.spans}) == 10
    assert 0.4 < nearest_neighbour_accuracy(corpus) < 0.95
    assert soundfile.info(tmp_path / "background.wav").duration == 20


def test_only_audio_that_the_user_left_out_of_the_kitchen_is_named(kcat, tmp_path, monkeypatch):
    monkeypatch.setattr(kitchen, "TAKES", 1)
    monkeypatch.setattr(kitchen, "HOMES", 3)
    kcat("synth", "kitchen", folder := tmp_path / "kitchen")
    assert "warning" not in kcat("make-db", folder, tmp_path / "db").stderr
    assert "warning" not in kcat("train", folder, tmp_path / "m.h5", "--system", "knn-base").stderr
    (folder / "mine.wav").write_bytes((folder / "background.wav").read_bytes())
    assert "not used: mine.wav\n" in kcat("convert", folder).stderr
    *rows, last = (folder / "labels.tsv").read_text().splitlines(keepends=True)
    (folder / "labels.tsv").write_text("".join(rows))
    assert f"not used: {last.split()[0]}" in kcat("convert", folder).stderr


def test_scenes_have_the_size_asked_for(kcat, tmp_path):
    result = kcat("synth", "scenes", tmp_path, *SMALL)
    assert "synthetic" in result.stderr and "clipped" not in result.stderr
    corpus = read_source(tmp_path)
    assert (len(corpus.labels), len(corpus.spans)) == (4, 18)
    for span in corpus.spans:
        samples, rate = soundfile.read(span.path)
        assert (len(samples), rate) == (24_000, 8000)
        assert -45 < 20 * np.log10(samples.std()) < -19
    assert nearest_neighbour_accuracy(corpus) > 0.5
    metaclasses = read_dictionary(tmp_path / "dictionaries/metaclasses.tsv")
    assert (metaclasses.variants, len(metaclasses.classes)) == (corpus.labels, 2)


def test_the_seed_alone_decides(kcat, tmp_path):
    kcat("synth", "scenes", tmp_path / "a", *SMALL)
    kcat("synth", "scenes", tmp_path / "b", *SMALL, "--seed", 1, "--classes", 5)
    a, b = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert all(a[name] != b.get(name) for name in a if name.suffix == ".wav")
    kcat("synth", "scenes", tmp_path / "b", *SMALL, "--jobs", 2)
    assert contents(tmp_path / "b") == a


@pytest.mark.parametrize(
    "args",
    ["kitchen --rate 8000", "scenes --classes 27", "scenes --recordings 3", "scenes --seconds nan"],
)
def test_impossible_sizes_are_refused(kcat, tmp_path, args):
    assert "error" in kcat("synth", *args.split(), tmp_path / "out", fails=True).stderr.lower()
    assert not (tmp_path / "out").exists()
