"""These tests download whisper-tiny, and skip without the pretrained extra."""

import pytest

from kcat.systems.texture.encoders.pretrained import Pretrained


@pytest.fixture(scope="session")
def tiny():
    pytest.importorskip("torch")
    return Pretrained.named("openai/whisper-tiny")
