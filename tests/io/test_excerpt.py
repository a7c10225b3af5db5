import av
import numpy as np
import pytest
import toy

from kcat.core.errors import BadAudio
from kcat.io import excerpt
from kcat.io.audio import read_audio

RATE = 16_000
SWEEP = (0.3 * np.sin(2 * np.pi * 150 * (np.arange(4 * RATE) / RATE) ** 2)).astype(np.float32)


def encoded(path, codec):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(SWEEP[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.aiff", "a.mp3", "a.m4a"])
def test_seeking_gives_the_samples_of_reading_it_all(tmp_path, monkeypatch, name):
    path = tmp_path / name
    encoded(path, "aac") if name == "a.m4a" else toy.write(path, SWEEP, RATE)
    whole = read_audio(path, rate=RATE)
    monkeypatch.delattr(excerpt, "read_blocks")
    for start, end in (0, 0.5), (2.5, 3), (3.5, 9):
        found = excerpt.read_excerpt(path, start, end)
        assert found.rate == RATE
        np.testing.assert_allclose(
            found.samples, whole[int(start * RATE) : int(end * RATE)], atol=0.01
        )


def test_joined_files_are_read_from_their_start(tmp_path):
    path = toy.write(tmp_path / "a.wav", SWEEP, RATE)
    path.write_bytes(path.read_bytes() * 2)
    found = excerpt.read_excerpt(path, 3, 5).samples
    np.testing.assert_allclose(found, np.r_[SWEEP[-RATE:], SWEEP[:RATE]], atol=1e-4)


def test_a_time_past_the_end_is_an_error(tmp_path):
    with pytest.raises(BadAudio, match=r"a\.wav: it lasts 4\.000 s"):
        excerpt.read_excerpt(toy.write(tmp_path / "a.wav", SWEEP, RATE), 7, 8)
