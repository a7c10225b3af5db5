import numpy as np
import pytest
import soxr

from kcat.core.stream import whole
from kcat.features import catalogue, mel
from kcat.systems.texture.features import bands
from kcat.systems.texture.settings import BANDWIDTHS

FULL, WIDE, NARROW = BANDWIDTHS
USUAL = bands.usual_front_end()


def frames(samples, rate, front_end=USUAL):
    resampled = soxr.resample(samples, rate, front_end.rate).astype(np.float32)
    return whole(catalogue.stream(front_end), resampled)


def noise(rate, tilt=0):
    """A second of noise whose power falls by `tilt` times 3 dB in each octave."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(rate))
    samples = np.fft.irfft(spectrum / np.arange(len(spectrum)).clip(50) ** (tilt / 2))
    return 0.1 * samples / samples.std()


def tone(hertz, rate):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate) * np.hanning(rate)


@pytest.mark.parametrize("tilt", [0, 2])
@pytest.mark.parametrize(
    ("rate", "expected"),
    [(8000, NARROW), (11_025, NARROW), (16_000, WIDE), (22_050, WIDE), (44_100, FULL)],
)
def test_the_bandwidth_is_that_of_the_recording_and_not_of_its_file(rate, expected, tilt):
    saved = np.round(soxr.resample(noise(rate, tilt), rate, 44_100) * 2**15) / 2**15
    assert bands.bandwidth_of(frames(saved, 44_100), USUAL) == expected


@pytest.mark.parametrize("hertz", [200, 1000, 3500, 4500, 6000])
def test_a_tone_over_a_faint_floor_is_not_taken_for_a_cut(hertz):
    """Else the beep of an alarm would lie above the bands that its own model hears."""
    time = np.arange(44_100) / 44_100
    beep = 0.14 * np.sin(2 * np.pi * hertz * time) * (abs(time - 0.5) < 0.3)
    samples = beep + 0.01 * noise(44_100)
    assert bands.bandwidth_of(frames(samples, 44_100), USUAL) == FULL


@pytest.mark.parametrize("bandwidth", [WIDE, NARROW])
def test_what_lies_above_a_bandwidth_is_not_heard(bandwidth):
    plain = frames(noise(44_100), 44_100)
    changed = plain - 5 * (mel.band_edges(USUAL, mel.RUMBLE)[2:] > bandwidth)
    one, two = (np.exp(bands.limited(log_mel, USUAL, bandwidth)) for log_mel in (plain, changed))
    assert one.shape[1] >= bands.EVENT_BANDS
    np.testing.assert_allclose(one, two, atol=1e-6 * one.max())


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_a_tone_lands_in_the_same_event_band_at_any_rate(rate):
    def loudest(front_end):
        power = np.exp(frames(tone(1500, 48_000), 48_000, front_end))
        return (power @ bands.band_map(front_end, np.inf)).sum(axis=0).argmax()

    assert loudest(catalogue.front_end("texture", rate=rate)) == loudest(USUAL)


def test_a_sound_wholly_above_the_event_bands_is_still_heard():
    power = np.exp(frames(tone(12_000, 44_100), 44_100)).sum(axis=0)
    heard = power @ bands.band_map(USUAL, np.inf)
    assert heard.argmax() == bands.EVENT_BANDS - 1 and heard.max() > 1e-4 * power.sum()
