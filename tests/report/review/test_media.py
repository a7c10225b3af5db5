from base64 import b64decode

import numpy as np
import pytest
import toy

from kcat.core.corpus import Span
from kcat.io.audio import read_audio
from kcat.report.review.media import view_of


@pytest.mark.parametrize(
    ("rate", "pitch", "heard"), [(1_000, 300, 300), (96_000, 900, 900), (384_000, 48_000, 3_000)]
)
def test_a_faint_tone_is_loud_and_audible_at_any_rate(tmp_path, rate, pitch, heard):
    tone = 0.2 + 0.0005 * np.sin(2 * np.pi * pitch * np.arange(rate // 10) / rate)
    view = view_of(Span("a", toy.write(tmp_path / "a.wav", tone, rate)))
    (tmp_path / "a.mp3").write_bytes(b64decode(view["sound"]["data"]))
    samples = read_audio(tmp_path / "a.mp3", rate=toy.RATE)
    assert samples.std() == pytest.approx(0.33, abs=0.05)
    peak = np.abs(np.fft.rfft(samples)).argmax() * toy.RATE / len(samples)
    assert peak == pytest.approx(heard, rel=0.03)


def test_a_long_detection_is_shown_a_part_at_a_time(tmp_path):
    path = toy.write(tmp_path / "a.wav", np.zeros(3_600_000, np.int16), 1_000)
    detection = Span("a", path, "hum", 10, 3_599)
    first, last = view_of(detection), view_of(detection, (3_598, 3_603))
    assert (first["start"], first["end"], first["isLast"]) == (8, 38, False)
    assert (last["start"], last["end"], last["isLast"]) == (3_598, 3_600, True)
