import numpy as np
import pytest
import toy

from kcat.core.stream import through, whole
from kcat.features import catalogue
from kcat.systems.texture.encoders import weights
from kcat.systems.texture.features import steps
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.features.patches import Bank

FRONT_END = catalogue.front_end("texture", rate=16_000)
SAMPLES = toy.recording([(0.5, 2.0, "hum"), (1.5, 3.0, "hiss"), (3.5, 4.2, "beep")], 4.5, seed=0)
LOG_MEL = whole(catalogue.stream(FRONT_END), SAMPLES)


def tensors_of(tiny):
    return weights.read(weights.locate(tiny.name, tiny.revision)[0], tiny.encoder.PREFIX).tensors


def filters_with(encoder, step):
    rng, patch = np.random.default_rng(0), steps.patches(step)[0]
    bank = Bank(patch, rng.standard_normal((4, patch.bands * patch.rows), np.float32))
    width = encoder.encoder.step_states(np.exp(LOG_MEL[:step]), FRONT_END, step).shape[1]
    return Filters(FRONT_END, step, (), (bank,), encoder, np.eye(width, 5, dtype=np.float32))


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


@pytest.mark.parametrize("step", [1, 2, 16])
def test_how_a_stream_is_cut_changes_nothing(tiny, step):
    filters = filters_with(tiny, step)
    expected = whole(filters.stream(), LOG_MEL)
    assert len(expected) == -(-len(LOG_MEL) // step)
    pieces = toy.cut(LOG_MEL, np.random.default_rng(step), 20)
    found = np.concatenate(list(through(filters.stream(), pieces)))
    np.testing.assert_array_equal(found[:, -5:], expected[:, -5:])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    batched = whole(filters.power_stream(batch=8), np.exp(LOG_MEL))
    np.testing.assert_allclose(batched, expected, atol=0.1)


def test_a_stream_waits_for_one_block_only(tiny):
    block = tiny.encoder.BLOCK
    assert sum(map(len, filters_with(tiny, 16).stream().push(LOG_MEL[:block]))) == block // 16
