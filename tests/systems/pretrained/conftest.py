"""These tests download whisper-tiny once."""

import pytest

from kcat.systems.texture.encoders.pretrained import Pretrained


@pytest.fixture(scope="session")
def tiny():
    return Pretrained.named("openai/whisper-tiny")
