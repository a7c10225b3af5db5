import numpy as np
import pytest
import toy

from kcat.segment.activity import active_part, active_parts


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("padding", [0, 5])
def test_a_short_sound_is_found_amid_noise_and_digital_silence(gain, padding):
    samples = np.pad(toy.recording([(2, 2.3, "hiss")], 4, seed=0), (0, padding * toy.RATE))
    found = np.divide(active_part(gain * samples, toy.RATE), toy.RATE)
    np.testing.assert_allclose(found, [2, 2.3], atol=0.03)


@pytest.mark.parametrize("samples", [toy.recording([(0, 1, "hum")], 1, 0), np.zeros(999), [0.5]])
def test_a_clip_that_never_changes_is_all_active(samples):
    assert active_part(np.array(samples), toy.RATE) == (0, len(samples))


def test_short_gaps_are_bridged_and_long_ones_are_not():
    level = np.random.default_rng(0).normal(-60, 1, 400)
    level[50:70] = level[85:100] = level[300:320] = -25
    np.testing.assert_allclose(active_parts(level, 0.01), [[50, 100], [300, 320]], atol=2)
