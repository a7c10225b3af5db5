import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core.stream import through, whole
from kcat.io.mono import Downmix, Resampler

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 8000).astype(np.float32)
CUTS = st.lists(st.integers(0, len(NOISE)), max_size=12).map(sorted)
RATES = st.sampled_from([8000, 16_000, 22_050, 44_100, 48_000])
few = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def chopped(stream, rows, cuts):
    return np.concatenate(list(through(stream, np.split(rows, cuts))))


@few
@given(RATES, RATES, CUTS)
def test_resampling_ignores_chunking(source, target, cuts):
    expected = whole(Resampler(source, target), NOISE)
    assert len(expected) == np.ceil(len(NOISE) * target / source)
    np.testing.assert_array_equal(chopped(Resampler(source, target), NOISE, cuts), expected)


def test_a_tone_keeps_its_phase_and_one_above_nyquist_is_removed():
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate) / rate)

    output = whole(Resampler(44_100, 16_000), tone(440, 44_100) + tone(9000, 44_100))
    np.testing.assert_allclose(output[200:-200], tone(440, 16_000)[200:-200], atol=1e-4)


@pytest.mark.parametrize("length", [1, len(NOISE)])
def test_a_dc_offset_does_not_ring(length):
    plain, offset = (whole(Resampler(48_000, 8000), NOISE[:length] + dc) for dc in (0, 0.4))
    np.testing.assert_allclose(offset - 0.4, plain, atol=1e-6)


@few
@given(CUTS)
def test_a_channel_counts_from_its_first_sound(cuts):
    late = np.where(np.arange(len(NOISE)) < 3000, 0, NOISE[::-1])
    rows = np.stack([0 * NOISE, NOISE, late], axis=1)
    expected = np.concatenate([NOISE[:3000], (NOISE + late)[3000:] / 2])
    for dc in (0, 0.25):
        output = chopped(Downmix(None, "a.wav"), rows + dc, cuts)
        np.testing.assert_array_equal(output, whole(Downmix(None, "a.wav"), rows + dc))
        assert np.ptp((output - expected)[1:3000]) < 1e-6  # a constant is no sound
        assert np.ptp((output - expected)[3000:]) < 1e-6


@pytest.mark.parametrize(
    "right, channel, count", [(-NOISE, None, 1), (-NOISE, 0, 0), (NOISE[::-1], None, 0)]
)
def test_channels_that_cancel_are_reported_once(right, channel, count, warnings):
    chopped(Downmix(channel, "a.wav"), np.stack([NOISE, right + 0.3], axis=1), [10, 5000])
    assert sum("a.wav: the channels are in opposite phase" in w for w in warnings) == count
