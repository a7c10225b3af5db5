import numpy as np
import pytest
import toy

from kcat.core.stream import through, whole
from kcat.features import catalogue
from kcat.systems.texture.encoders import weights
from kcat.systems.texture.features import bands, steps
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.patches import Bank

FRONT_END = catalogue.front_end("texture", rate=16_000)
SAMPLES = toy.recording([(0.5, 2.0, "hum"), (1.5, 3.0, "hiss"), (3.5, 4.2, "beep")], 4.5, seed=0)
LOG_MEL = whole(catalogue.stream(FRONT_END), SAMPLES)
BAND_MAP = bands.band_map(FRONT_END, np.inf)
POWER = np.exp(LOG_MEL) @ BAND_MAP


def tensors_of(tiny):
    return weights.read(weights.locate(tiny.name, tiny.revision)[0], tiny.encoder.PREFIX).tensors


def stream_with(encoder, step, batch=1):
    """From power in the event bands to step features that end in five of the encoder's."""
    rng, patch = np.random.default_rng(0), steps.patches(step)[0]
    bank = Bank(patch, rng.standard_normal((4, patch.bands * patch.rows), np.float32))
    width = encoder.encoder.step_states(POWER[:step], bands.usual_front_end(), step).shape[1]
    scale = steps.StepFeatures(step, bands.EVENT_BANDS, (bank,), np.eye(width, 5, dtype=np.float32))
    return Filters(FRONT_END, (), (scale,), BAND_MAP, encoder).step_stream(scale, batch)


def test_states_are_those_of_transformers(tiny):
    transformers = pytest.importorskip("transformers")
    import torch

    from kcat.systems.texture.encoders.whisper import whisper_input

    tensors = tensors_of(tiny)
    config = transformers.WhisperConfig.from_pretrained(tiny.name, max_source_positions=100)
    oracle = transformers.models.whisper.modeling_whisper.WhisperEncoder(config).eval()
    positions = "embed_positions.weight"
    oracle.load_state_dict(tensors | {positions: tensors[positions][:100]})
    inputs = whisper_input(np.exp(LOG_MEL[None, :200]), FRONT_END)
    with torch.inference_mode():
        layers = oracle(torch.from_numpy(inputs).mT, output_hidden_states=True).hidden_states
    expected = np.stack(layers[1:4], axis=2)
    found = tiny.encoder.states(inputs, 3)
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)


def test_bands_follow_whispers_own_front_end(tiny):
    transformers = pytest.importorskip("transformers")
    from kcat.systems.texture.encoders.whisper import whisper_input

    theirs = transformers.WhisperFeatureExtractor()(SAMPLES, sampling_rate=16_000, padding=False)
    expected = np.asarray(theirs.input_features[0]).T
    found = whisper_input(np.exp(LOG_MEL), FRONT_END)[: len(expected)]
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.9
    beep = slice(180, 205)
    assert abs(found[beep].mean(axis=0).argmax() - expected[beep].mean(axis=0).argmax()) <= 1


def test_gain_cancels(tiny):
    loud, quiet = (tiny.describe(LOG_MEL + gain, FRONT_END) for gain in (0, -9))
    assert np.linalg.norm(loud - quiet) < 0.01 * np.linalg.norm(loud)


@pytest.mark.parametrize("frames", [1, 3_100])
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
