"""Simulated rooms and microphones, against what they do to real sound."""

import numpy as np
import pytest

from kcat.core.stream import whole
from kcat.features import catalogue, mel
from kcat.systems.texture.training.augmentation import Augmenter, normalised

FRONT_END = catalogue.front_end("texture")
HERTZ = mel.band_edges(FRONT_END, mel.RUMBLE)[1:-1]
FLAT = np.ones((50, len(HERTZ)), np.float32)
DRAWS = range(60)


@pytest.fixture
def augmenter():
    return Augmenter(FRONT_END, len(HERTZ), np.random.default_rng(0))


def decibels(power):
    return 10 * np.log10(power)


def burst(start, stop, frames=200):
    power = np.zeros((frames, len(HERTZ)), np.float32)
    power[start:stop] = 1
    return power


@pytest.mark.parametrize(
    "change", ["colour", "microphone", "telephone", "reverberate", "untrim", "crop"]
)
@pytest.mark.parametrize("frames", [1, 80])
def test_a_change_gives_power_and_leaves_its_input_alone(augmenter, change, frames):
    power = augmenter.white_noise(frames)
    power.flags.writeable = False
    changed = getattr(augmenter, change)(power)
    assert changed.dtype == np.float32 and changed.shape[1] == len(HERTZ)
    assert np.isfinite(changed).all() and changed.min() >= 0 and changed.max() > 0


def test_a_room_prolongs_a_sound_and_adds_a_sensible_level(augmenter):
    dry = burst(50, 60)
    wet = np.array([augmenter.reverberate(dry) for _ in DRAWS])
    assert wet[:, :50].max() < 1e-9
    gains = decibels(wet.sum(axis=(1, 2)) / dry.sum())
    assert -1 < gains.min() < 3 and 6 < gains.max() < 16
    early, late = (wet[:, at : at + 10].mean(axis=(1, 2)) for at in (60, 90))
    assert (early > 1e-3).all() and (late < early / 2).all()


def test_high_frequencies_die_away_sooner_in_a_room(augmenter):
    tail = np.mean([augmenter.reverberate(burst(0, 10))[40:] for _ in DRAWS], axis=(0, 1))
    assert tail[HERTZ < 500].mean() > 2 * tail[HERTZ > 10_000].mean()


def test_a_microphone_is_a_steady_filter_that_rolls_off_at_both_ends(augmenter):
    heard = decibels(np.array([augmenter.microphone(FLAT) for _ in DRAWS]))
    assert (heard == heard[:, :1]).all()
    gains, middle = heard[:, 0], (HERTZ > 500) & (HERTZ < 3000)
    assert abs(gains[:, middle].mean()) < 1.5
    assert 1 < gains[:, middle].std(axis=0).mean() < 6
    assert gains[:, [0, -1]].mean(axis=0).max() < -2


def test_a_telephone_empties_the_bands_above_4_khz_and_no_others(augmenter):
    heard = np.array([augmenter.telephone(FLAT)[0] for _ in DRAWS])
    np.testing.assert_allclose(heard[:, HERTZ < 3600], 1, rtol=1e-5)
    assert heard[:, HERTZ > 4300].max() < 1e-6


def test_colour_moves_a_tone_by_whole_bands(augmenter):
    tone = FLAT * (np.arange(len(HERTZ)) == 20)
    bands = [np.flatnonzero(augmenter.colour(tone, shift=2.5)[0]).item() for _ in DRAWS]
    assert {19, 20, 21} <= set(bands) <= {18, 19, 20, 21, 22}


def test_interference_keeps_the_mean_and_is_as_rough_as_real_sound(augmenter):
    rng = np.random.default_rng(1)
    one, two = rng.standard_normal((2, 10 * FRONT_END.rate), np.float32)
    *parts, real = (np.exp(whole(catalogue.stream(FRONT_END), s)) for s in (one, two, one + two))
    simulated = augmenter.interfering(parts)
    np.testing.assert_allclose(simulated.mean(axis=0), real.mean(axis=0), rtol=0.15)
    assert simulated.mean() == pytest.approx(real.mean(), rel=0.01)
    assert np.median(simulated.std(axis=0) / real.std(axis=0)) == pytest.approx(1, abs=0.1)
    assert np.median(sum(parts).std(axis=0) / real.std(axis=0)) < 0.8


def test_a_sound_alone_meets_no_interference(augmenter):
    power = augmenter.white_noise(50)
    np.testing.assert_allclose(augmenter.interfering([power, 0 * power]), power)


def test_noise_has_a_mean_of_1_and_silence_stays_silent(augmenter):
    np.testing.assert_allclose(augmenter.white_noise(4000).mean(axis=0), 1, rtol=0.1)
    assert [augmenter.noise(150).mean() for _ in DRAWS] == pytest.approx([1] * len(DRAWS), 1e-4)
    assert not normalised(0 * FLAT).any()


def test_untrimming_lays_the_whole_clip_in_faint_noise(augmenter):
    takes = [augmenter.untrim(FLAT).mean(axis=1) for _ in DRAWS]
    assert all((take > 0.01).sum() == len(FLAT) and take.min() > 0 for take in takes)
    assert np.mean([len(take) for take in takes]) > 1.5 * len(FLAT)


def test_a_crop_is_never_of_silence_alone(augmenter):
    crops = [augmenter.crop(burst(180, 190)) for _ in DRAWS]
    assert all(crop.any() and 50 < len(crop) < 170 for crop in crops)
