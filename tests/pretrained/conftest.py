"""These tests download whisper-tiny, and skip without the pretrained extra."""

import pytest

from kcat.features.pretrained import device
from kcat.features.pretrained.encoder import Encoder


@pytest.fixture(scope="session")
def tiny():
    pytest.importorskip("torch")
    return Encoder.named("openai/whisper-tiny")


@pytest.fixture(autouse=True)
def on_the_cpu():
    yield
    device.use("cpu")
