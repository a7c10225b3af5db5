"""Every feature against librosa, scipy or a closed form."""

import librosa
import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
import toy

from kcat.core.errors import KcatError
from kcat.core.stream import through, whole
from kcat.features import catalogue

RATE, LENGTH, HOP = 16_000, 512, 256
SCENE = "zcr energy bands bands4 logbands centroid bandwidth rolloff flux lpc lpcc mfcc"
NAMES = ["logmel", "base", "shape", "combined", "var-zcr", "dev-bands+norm-mfcc", *SCENE.split()]


def front_end(name):
    return catalogue.front_end(name, rate=RATE, frame=LENGTH / RATE, shift=HOP / RATE)


def features(name, samples):
    return whole(catalogue.stream(front_end(name)), samples.astype(np.float32))


def tone(hertz, amplitude=0.5):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(RATE // 2) / RATE + 0.3)


@pytest.fixture(scope="module")
def noise():
    """Coloured, and of changing loudness."""
    white = np.random.default_rng(0).standard_normal(40 * HOP)
    return scipy.signal.lfilter([0.05], [1, -0.8, 0.3], white) * np.linspace(0.2, 2, len(white))


def frames_of(samples, length=LENGTH, hop=HOP):
    """Centred on the middle of each shift, and less their means."""
    padded = np.pad(samples, ((length - hop) // 2, length), "symmetric")
    frames = np.array([padded[at : at + length] for at in range(0, len(samples), hop)])
    return frames - frames.mean(axis=1, keepdims=True)


def magnitudes(frames, window, size=LENGTH):
    """Shape (bins, frames), scaled so that white noise has its variance in each bin."""
    taper = scipy.signal.get_window(window, frames.shape[1])
    return np.abs(scipy.fft.rfft(frames * taper, size)).T / np.linalg.norm(taper)


def librosa_log_mel(spectrum, bands, rate=RATE):
    size = 2 * (len(spectrum) - 1)
    power = librosa.feature.melspectrogram(
        S=spectrum**2, sr=rate, n_fft=size, n_mels=bands, htk=True, norm=None
    )
    weights = librosa.filters.mel(sr=rate, n_fft=size, n_mels=bands, htk=True, norm=None)
    return np.log(power / weights.sum(axis=1, keepdims=True) + 1e-10)


def test_the_default_front_end_equals_librosa(noise):
    logmel = librosa_log_mel(magnitudes(frames_of(noise, 882, 441), "hamming", 1024), 20, 44_100)
    cepstra = librosa.feature.mfcc(S=logmel, n_mfcc=13)
    delta = librosa.feature.delta(cepstra, width=5, mode="nearest")
    base = np.vstack([cepstra, delta, librosa.feature.delta(delta, width=5, mode="nearest")])
    for name, expected in ("logmel", logmel), ("base", base):
        found = whole(catalogue.stream(catalogue.front_end(name)), noise.astype(np.float32))
        np.testing.assert_allclose(found, expected.T, atol=0.01)


def test_scene_mfccs_equal_librosa_without_the_level(noise):
    logmel = librosa_log_mel(magnitudes(frames_of(noise), "hann"), 40)
    expected = librosa.feature.mfcc(S=logmel, n_mfcc=13)[1:]
    np.testing.assert_allclose(features("mfcc", noise), expected.T, atol=0.01)


def test_spectral_shape_equals_librosa(noise):
    spectrum = magnitudes(frames_of(noise), "hann")
    centroid = librosa.feature.spectral_centroid(S=spectrum, sr=RATE)
    expected = [
        centroid,
        librosa.feature.spectral_bandwidth(S=spectrum**2, sr=RATE, centroid=centroid),
        librosa.feature.spectral_rolloff(S=spectrum**2, sr=RATE, roll_percent=0.93),
    ]
    found = features("centroid+bandwidth+rolloff", noise)
    np.testing.assert_allclose(found, np.vstack(expected).T, rtol=1e-4)


def test_flux_is_the_distance_between_unit_spectra(noise):
    spectrum = magnitudes(frames_of(noise), "hann") ** 2
    steps = np.linalg.norm(np.diff(spectrum / np.linalg.norm(spectrum, axis=0)), axis=0)
    np.testing.assert_allclose(features("flux", noise)[:, 0], [0, *steps], atol=1e-4)


def test_linear_prediction_solves_the_normal_equations(noise):
    frames = frames_of(noise) * scipy.signal.get_window("hann", LENGTH)
    for frame, found in zip(frames, features("lpc+lpcc", noise), strict=True):
        lags = np.correlate(frame, frame, "full")[LENGTH - 1 :]
        weights = scipy.linalg.solve_toeplitz(lags[:12], lags[1:13])
        cepstrum = 2 * scipy.fft.irfft(-np.log(np.abs(scipy.fft.rfft([1, *-weights], 4096))))
        np.testing.assert_allclose(found, [*weights, *cepstrum[1:13]], atol=1e-4)


def test_a_tone_has_its_closed_form_values():
    zcr, energy, centroid, flux = features("zcr+energy+centroid+flux", tone(1500))[3:-3].T
    np.testing.assert_allclose(zcr, 2 * 1500 / RATE, atol=1.01 / LENGTH)
    np.testing.assert_allclose(energy, 10 * np.log10(0.5**2 / 2), atol=1e-3)
    np.testing.assert_allclose(centroid, 1500, atol=1)
    np.testing.assert_allclose(flux, 0, atol=1e-3)


def test_band_ratios_share_the_power_among_octaves():
    ratios = features("bands4+bands", tone(1500, 0.2) + tone(6000, 0.4))[5]
    np.testing.assert_allclose(ratios, [0, 0.2, 0, 0.8, *[0] * 7, 0.2, 0, 0.8], atol=1e-4)


def test_variance_is_over_the_neighbouring_frames(noise):
    energy, variance = features("energy+var-energy", noise).T
    assert variance[20] == pytest.approx(energy[12:29].var(), rel=1e-4)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("samples", [np.zeros(2000), np.full(2000, 0.3), np.ones(1), tone(50)[:9]])
def test_silence_and_scraps_are_finite(name, samples):
    found = features(name, samples)
    assert found.shape == (-(-len(samples) // HOP), catalogue.dimension(front_end(name)))
    assert found.dtype == np.float32
    assert np.isfinite(found).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_dc_offset_changes_nothing(name, noise):
    expected = features(name, noise)
    np.testing.assert_allclose(features(name, noise + 0.25), expected, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["zcr", "energy", "logmel", "combined"])
@pytest.mark.parametrize("offset", [0.01, 0.3, -0.7])
def test_silence_with_a_dc_offset_is_silence(name, offset):
    expected = features(name, np.zeros(2000))
    np.testing.assert_allclose(features(name, np.full(2000, offset)), expected, atol=0.05)


@pytest.mark.parametrize("name", ["base", "combined+delta-flux", "dev-bands+norm-mfcc"])
@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_any_size_give_the_same_frames(name, seed, noise):
    rng = np.random.default_rng(seed)
    samples = np.tile(noise, 12)[: -rng.integers(1, HOP)].astype(np.float32)
    blocks = through(catalogue.stream(front_end(name)), toy.cut(samples, rng, 5 * 4**seed))
    expected = features(name, samples)
    np.testing.assert_allclose(np.concatenate(list(blocks)), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("mfc", {}, "did you mean 'mfcc'"),
        ("detla-zcr", {}, "did you mean 'delta'"),
        ("base", {"bands": 8}, "need as many mel bands"),
        ("logmel", {"bands": 200, "rate": 8000}, "too short for 200 mel bands"),
        ("base", {"shift": 0.05}, "no shorter than the shift"),
        ("base", {"frame": float("nan")}, "must be a number above 0"),
        ("base", {"rate": 10**7}, "the limit is"),
    ],
)
def test_impossible_front_ends_are_refused(name, options, cause):
    with pytest.raises(KcatError, match=cause):
        catalogue.front_end(name, **options)
