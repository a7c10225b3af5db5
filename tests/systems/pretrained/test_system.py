import sys

import effort
import pytest
import toy
from safetensors.numpy import save_file

import kcat as library
from kcat import jobs
from kcat.systems.registry import save_model
from kcat.systems.texture.encoders import hub, weights
from kcat.systems.texture.encoders.whisper import Whisper
from kcat.workflows.training import Training

SYSTEM = "--system", "pretrained", "--rate", toy.RATE


@pytest.fixture(scope="module")
def model(tiny, toy_clips, tmp_path_factory):
    """Spawned jobs train it, so every step of training must get through cloudpickle."""

    def reduced():
        return effort.reduced(30, 80, mixtures=1, mixture_range=(16, 16), negatives=300)

    def hasten(_):
        """Each worker takes one item, and keeps the setting for as long as it stays."""
        effort.kept = reduced()
        effort.kept.__enter__()

    with pytest.MonkeyPatch.context() as patch, jobs.using(2), reduced():
        patch.setenv("KCAT_START_METHOD", "spawn")
        jobs.run(hasten, range(2), "")
        _, trained = Training.of("pretrained", rate=toy.RATE, encoder=tiny.name).run(toy_clips)
    save_model(path := tmp_path_factory.mktemp("pretrained") / "model.h5", trained.model)
    return path


@pytest.fixture
def folder(tiny, tmp_path):
    """Makes a folder with the encoder's weights alone, after a change to them."""

    def make(change=lambda tensors: tensors):
        tensors = change(
            weights.read(hub.locate(tiny.name, tiny.revision)[0], "model.encoder.").tensors
        )
        named = {f"model.encoder.{name}": tensor for name, tensor in tensors.items()}
        save_file(named, tmp_path / "model.safetensors")
        return tmp_path

    return make


def test_clips(kcat, model, toy_tests):
    found = kcat("decode", model, toy_tests).stdout
    assert toy.labels(found) == [label for label in toy.CLASSES for _ in range(2)]


def test_decode_and_listen_find_the_events(kcat, model, toy_stream):
    path, expected = toy_stream
    found = toy.events(kcat("decode", model, path, "--continuous").stdout)
    toy.assert_near(found, expected, within=0.15)
    assert toy.events(kcat("listen", model, "-", input=path.read_bytes()).stdout) == found


def test_the_model_names_its_encoder_and_holds_no_weights(kcat, model, tiny):
    text = kcat("info", model).stdout
    assert "system: pretrained" in text and f"encoder: {tiny.name}" in text
    assert len(tiny.revision) == 40 and tiny.revision in text
    assert model.stat().st_size < 8e6  # the encoder has 8 million weights


def test_the_same_weights_may_come_from_a_folder(kcat, model, folder, toy_tests):
    moved = kcat("decode", model, toy_tests, "--encoder", folder())
    assert moved.stdout == kcat("decode", model, toy_tests).stdout


def test_other_weights_are_refused(model, folder):
    other = folder(lambda tensors: tensors | {"conv1.bias": tensors["conv1.bias"] + 1e-3})
    with pytest.raises(library.KcatError, match="not the weights that the model was trained with"):
        library.load(model, encoder=str(other))


def test_folds_share_the_encoders_work(kcat, tiny, tmp_path, monkeypatch):
    calls, states = [], Whisper.states
    monkeypatch.setattr(Whisper, "states", lambda *args: calls.append(1) or states(*args))
    clips = toy.write_clips(tmp_path, range(2), seconds=0.5)
    kcat("crossval", clips, *SYSTEM, "--encoder", tiny.name, "--folds", 2)
    assert len(calls) == 6  # once for each clip


def test_bad_encoders(kcat, folder, toy_clips, tmp_path):
    def message(*options):
        return kcat("crossval", toy_clips, *SYSTEM, "--encoder", *options, fails=True).stderr

    (tmp_path / "pytorch_model.bin").write_bytes(b"a pickle")
    assert "not a folder with a model.safetensors" in message(tmp_path)
    assert "neither a folder nor a model" in message("no/such/name")
    (tmp_path / "model.safetensors").write_bytes(b"short")
    assert "damaged" in message(tmp_path)
    assert "not the weights of an encoder" in message(folder(lambda t: {"x": t["conv1.bias"]}))
    assert "--device abacus" in message(folder(), "--device", "abacus")


def test_offline(kcat, model, toy_tests, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    kcat("decode", model, toy_tests)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert "give --encoder a folder" in kcat("decode", model, toy_tests, fails=True).stderr


def test_without_the_extra(kcat, toy_clips, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "'.[pretrained]'" in kcat("crossval", toy_clips, *SYSTEM, fails=True).stderr


def test_other_systems_refuse_the_options(kcat, toy_model, toy_tests):
    for command in ("crossval", toy_tests), ("decode", toy_model(), toy_tests):
        assert "--device does not apply" in kcat(*command, "--device", "cpu", fails=True).stderr
