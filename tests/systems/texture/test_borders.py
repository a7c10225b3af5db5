import numpy as np
import pytest

from kcat.systems.texture.borders import REACH, offset_near, onset_near


def sounding(start, stop, gain=30.0):
    """Noise, in a few bands of which a sound lasts for some frames."""
    power = np.random.default_rng(0).gamma(8, 1 / 8, (300, 44))
    power[start:stop, 10:16] *= gain
    return power


@pytest.mark.parametrize("error", [-8, -3, 0, 5, 16])
def test_a_rough_border_moves_to_the_frame(error):
    power = sounding(100, 200)
    assert onset_near(power, 100 + error) == 100
    assert offset_near(power, 200 - error) == 200


def test_a_louder_sound_that_ends_in_other_bands_does_not_hide_an_onset():
    power = sounding(100, 200)
    power[:97, 25:] *= 1000
    assert onset_near(power, 106) == 100


def test_of_two_like_onsets_the_nearer_is_taken():
    power = sounding(100, 108) + sounding(118, 200)
    assert [onset_near(power, frame) for frame in (106, 120)] == [100, 118]


@pytest.mark.parametrize("level", [0.0, 1.0])
def test_a_border_stays_where_nothing_changes(level):
    steady = np.full((300, 44), level)
    assert onset_near(steady, 150) == offset_near(steady, 150) == 150


def test_a_change_out_of_reach_is_not_followed():
    assert onset_near(sounding(100, 300), 100 + 2 * REACH) >= 100 + REACH


@pytest.mark.parametrize("frames", [0, 1, 12, 13, 40])
def test_a_border_stays_inside_a_recording_and_at_its_ends(frames):
    power = sounding(5, 30)[:frames]
    for near in onset_near, offset_near:
        found = [near(power, frame) for frame in range(frames + 1)]
        assert found[0] == min(found) == 0 and found[-1] == max(found) == frames
