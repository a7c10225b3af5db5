from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
import toy

import kcat as api

TEXTURE = Path(__file__).parents[1] / "io/formats/texture-1.h5"


@pytest.fixture(params=["texture", "hmm"])
def model(request, toy_model):
    return TEXTURE if request.param == "texture" else toy_model()


def test_clips_of_a_class_lie_together_in_every_format(kcat, model, toy_tests, tmp_path):
    for ending in "npz", "npy", "h5", "tsv", "h5", "npz":
        kcat("embed", model, toy_tests, "-o", tmp_path / f"v.{ending}")
    stored = np.load(tmp_path / "v.npz")
    vectors, labels = stored["vectors"], stored["labels"]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(6)
    assert labels[distances.argmin(axis=1)].tolist() == labels.tolist() == sorted(toy.CLASSES * 2)
    with h5py.File(tmp_path / "v.h5") as file:
        assert (file["vectors"][()] == vectors).all() and (
            np.load(tmp_path / "v.npy") == vectors
        ).all()
    row = toy.rows((tmp_path / "v.tsv").read_text())[0]
    assert float(row["v1"]) == pytest.approx(vectors[0, 1], rel=1e-4)
    samples, rate = soundfile.read(tmp_path / stored["filenames"][0])
    np.testing.assert_allclose(api.load(model).embed(samples, rate), vectors[0], atol=1e-3)


def test_windows_cover_a_recording(kcat, model, toy_stream):
    rows = toy.rows(kcat("embed", model, toy_stream[0], "--window", 1.5).stdout)
    assert [(float(r["onset"]), float(r["offset"])) for r in rows] == [(0, 1.5), (1.5, 3), (3, 5)]
    vectors = api.load(model).embed(*soundfile.read(toy_stream[0]), window=1.5)
    np.testing.assert_allclose(vectors[:, 0], [float(row["v0"]) for row in rows], atol=1e-3)
    assert (
        "the least is" in kcat("embed", model, toy_stream[0], "--window", 0.001, fails=True).stderr
    )
