import numpy as np
import pytest
import toy
from scipy import stats

from kcat.systems.perclass.density import IcaDensity, log_density


@pytest.fixture(scope="module")
def model(kcat, toy_clips, tmp_path_factory):
    path = tmp_path_factory.mktemp("perclass") / "model.h5"
    kcat("train", toy_clips, path, "--system", "perclass-ica3", "--rate", toy.RATE)
    return path


@pytest.mark.parametrize("shape", [0.8, 1.0, 2.0, 3.5])
def test_a_source_has_scipys_density(shape):
    values = np.linspace(-3, 3, 13)[:, None]
    expected = stats.gennorm.logpdf(values, shape, scale=1 / stats.gennorm.std(shape))
    np.testing.assert_allclose(log_density(values, np.array([shape])), expected, atol=1e-4)


def test_it_finds_the_true_density_of_mixed_sources():
    rng = np.random.default_rng(0)
    mixing = np.linalg.qr(rng.normal(size=(4, 4)))[0] * [[5], [3], [0.1], [0.1]]
    sources = np.c_[rng.laplace(size=(20_000, 2)), rng.normal(size=(20_000, 2))]
    frames = (sources @ mixing + 7).astype(np.float32)
    truth = stats.laplace.logpdf(sources[:, :2]) + stats.norm.logpdf(sources[:, 2:])
    expected = truth.sum(axis=1) - np.linalg.slogdet(mixing).logabsdet
    found = IcaDensity.fit(frames, 2, 1e-6, rng).score(frames)
    assert np.abs(found - expected).mean() < 0.08


def test_it_labels_clips_and_finds_events(kcat, model, toy_tests, toy_stream, tmp_path):
    found = toy.labels(kcat("decode", model, toy_tests).stdout)
    assert found == [label for label in toy.CLASSES for _ in range(2)]
    path, events = toy_stream
    toy.assert_near(toy.events(kcat("decode", model, path, "--continuous").stdout), events, 0.05)
    silence = toy.write(tmp_path / "silence.wav", np.zeros(4000))
    assert toy.labels(kcat("decode", model, silence).stdout) == ["others"]


def test_info_and_plot_know_it(kcat, model, tmp_path):
    assert "sources: 13 for each variant, in 60 stacked values" in kcat("info", model).stdout
    kcat("plot", "filters", model, "-o", tmp_path / "f.svg")
    assert "ICA unmixing of hum" in (tmp_path / "f.svg").read_text()
