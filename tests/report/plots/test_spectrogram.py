import tracemalloc

import numpy as np
import pytest
import toy

from kcat.report.plots.spectrogram import between, pooled, spectrogram


@pytest.mark.parametrize("seed", range(5))
def test_pooling_ignores_how_the_stream_is_cut(seed):
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((100, 3))
    found = pooled(between(toy.cut(rows, rng, 30), 20, 90), 70, 10, np.maximum)
    np.testing.assert_array_equal(found, rows[20:90].reshape(10, 7, 3).max(axis=1))


@pytest.mark.parametrize("rate", [4_000, 8_000, 8_533, 11_025, 192_000])
def test_a_tone_shows_at_its_time_and_pitch(tmp_path, rate):
    time = np.arange(3 * rate) / rate
    tone = 0.3 * np.sin(2 * np.pi * 1200 * time) * (np.abs(time - 1.5) < 0.1)
    brightness, hertz = spectrogram(toy.write(tmp_path / "a.wav", tone, rate), 1, 3, 100)
    bands, columns = np.nonzero(brightness > 0.97)
    assert hertz[bands].mean() == pytest.approx(1200, rel=0.05)
    assert columns.mean() == pytest.approx(25, abs=1)


def test_memory_does_not_grow_with_the_recording(tmp_path):
    def peak(seconds):
        path = toy.write(tmp_path / "a.wav", np.zeros(seconds * toy.RATE, np.int16))
        tracemalloc.start()
        spectrogram(path, 0, seconds, 500)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(600) < 1.2 * peak(150)
