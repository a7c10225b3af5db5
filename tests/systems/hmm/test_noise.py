import numpy as np
import pytest
import toy

import kcat as api


def noise(level, slope, seconds=2):
    length = seconds * toy.RATE
    white = np.fft.rfft(np.random.default_rng(1).standard_normal(length))
    samples = np.fft.irfft(white * np.fft.rfftfreq(length, 1 / toy.RATE).clip(20) ** (-slope / 2))
    return samples * 10 ** (level / 20) / samples.std()


@pytest.fixture(scope="module", params=["gmm-base", "erg2-base", "fwd3-ica3"])
def model(request):
    """Of sounds with no silence around them, so that the pause knows no noise."""
    rng = np.random.default_rng(0)
    clips = [
        (gain * toy.sound(label, 0.5, rng), toy.RATE, label)
        for label in toy.CLASSES
        for gain in (0.1, 0.3, 1)
    ]
    return api.train(clips, request.param, rate=toy.RATE, gaussians=4, rounds=3, jobs=1)


@pytest.mark.parametrize("slope", [0, 1])
@pytest.mark.parametrize("level", [-np.inf, -85, -70, -60])
def test_silence_and_faint_noise_are_rejected(model, level, slope):
    assert model.classify(noise(level, slope), toy.RATE, reject=True)[0][0] == "others"


@pytest.mark.parametrize("label", toy.CLASSES)
def test_a_quiet_sound_is_not(model, label):
    samples = 0.1 * toy.sound(label, 0.5, np.random.default_rng(5))
    assert model.classify(samples, toy.RATE, reject=True)[0][0] == label


def test_a_brief_sound_in_faint_noise_is_not(toy_model):
    samples = toy.recording([(1, 1.3, "beep")], 2, 0)
    assert api.load(toy_model()).classify(samples, toy.RATE, reject=True)[0][0] == "beep"
