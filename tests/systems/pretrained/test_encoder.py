import pickle

import numpy as np
import pytest
import toy

from kcat import jobs
from kcat.core.stream import through, whole
from kcat.features import catalogue
from kcat.systems.texture.encoders.whisper import whisper_input
from kcat.systems.texture.features import bands, steps
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.patches import Bank

FRONT_END = catalogue.front_end("texture", rate=16_000)
SAMPLES = toy.recording([(0.5, 2.0, "hum"), (1.5, 3.0, "hiss"), (3.5, 4.2, "beep")], 4.5, seed=0)
LOG_MEL = whole(catalogue.stream(FRONT_END), SAMPLES)
BAND_MAP = bands.band_map(FRONT_END, np.inf)
POWER = np.exp(LOG_MEL) @ BAND_MAP


def stream_with(encoder, step, batch=1):
    """From power in the event bands to step features that end in five of the encoder's."""
    rng, patch = np.random.default_rng(0), steps.patches(step)[0]
    bank = Bank(patch, rng.standard_normal((4, patch.bands * patch.rows), np.float32))
    width = encoder.encoder.step_states(POWER[:step], bands.usual_front_end(), step).shape[1]
    scale = steps.StepFeatures(step, bands.EVENT_BANDS, (bank,), np.eye(width, 5, dtype=np.float32))
    return Filters(FRONT_END, (), (scale,), BAND_MAP, encoder).step_stream(scale, batch)


def test_states_are_those_of_transformers(tiny):
    """The numbers are the hidden states of WhisperEncoder in transformers 5.27."""
    inputs = np.sin(np.arange(2 * 40 * 80) ** 2 / 999).reshape(2, 40, 80).astype(np.float32)
    states = tiny.encoder.states(inputs, 3)
    expected = [[1.5673, 2.2387, 1.8649], [-0.1056, 0.0998, -0.9509], [1.2309, 1.1759, 0.6862]]
    np.testing.assert_allclose(states[1, [0, 9, 19], :, 7], expected, atol=2e-3)
    norms = [[65.45, 67.96, 78.25], [68.53, 70.72, 81.19]]
    np.testing.assert_allclose(np.linalg.norm(states, axis=(1, 3)), norms, atol=0.02)
    assert states.dtype == np.float32


@pytest.mark.parametrize(("hertz", "band"), [(200, 4), (1200, 31), (3500, 58), (7000, 77)])
def test_a_tone_peaks_where_it_does_in_whispers_own_front_end(hertz, band):
    """The bands are those of WhisperFeatureExtractor in transformers 5.27."""
    tone = np.sin(2 * np.pi * hertz * np.arange(8000) / 16_000).astype(np.float32)
    power = np.exp(whole(catalogue.stream(FRONT_END), tone))
    assert abs(whisper_input(power, FRONT_END).mean(axis=0).argmax() - band) <= 1


def test_torch_gives_the_states_of_numpy(tiny):
    pytest.importorskip("torch")
    with jobs.using(1):
        found = tiny.loaded(device="cpu:0").describe(LOG_MEL, FRONT_END)
    np.testing.assert_allclose(found, tiny.describe(LOG_MEL, FRONT_END), atol=1e-3)


def test_a_spawned_job_is_sent_no_weights(tiny):
    expected = tiny.describe(LOG_MEL[:20], FRONT_END)
    sent = pickle.dumps(tiny)
    assert len(sent) < 1000
    np.testing.assert_array_equal(pickle.loads(sent).describe(LOG_MEL[:20], FRONT_END), expected)


def test_gain_cancels(tiny):
    loud, quiet = (tiny.describe(LOG_MEL + gain, FRONT_END) for gain in (0, -9))
    assert np.linalg.norm(loud - quiet) < 0.01 * np.linalg.norm(loud)


@pytest.mark.parametrize("frames", [1, 1_100])
def test_a_clip_of_any_length_is_described(tiny, frames):
    rows = tiny.describe(np.resize(LOG_MEL, (frames, 64)), FRONT_END)
    assert rows.shape == (4, 384) and np.isfinite(rows).all()


@pytest.mark.parametrize("step", [1, 2, 8])
def test_how_a_stream_is_cut_changes_nothing(tiny, step):
    expected = whole(stream_with(tiny, step), POWER)
    assert len(expected) == -(-len(POWER) // step)
    pieces = toy.cut(POWER, np.random.default_rng(step), 20)
    found = np.concatenate(list(through(stream_with(tiny, step), pieces)))
    np.testing.assert_array_equal(found[:, -5:], expected[:, -5:])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(whole(stream_with(tiny, step, batch=8), POWER), expected, atol=0.1)


def test_a_stream_waits_for_one_block_only(tiny):
    block = tiny.encoder.BLOCK
    assert sum(map(len, stream_with(tiny, 8).push(POWER[:block]))) == block // 8
