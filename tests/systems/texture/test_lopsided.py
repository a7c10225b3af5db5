"""Corpora of unusual proportions."""

from types import SimpleNamespace

import numpy as np
import toy

from kcat.data.example import Example, FrameRange
from kcat.systems.texture.training.clips import windows_of
from kcat.systems.texture.training.mixtures import backgrounds_of


def example(recording, frames, label):
    whole = FrameRange(recording, 0, frames)
    return Example(whole, label, str(recording), False, (whole,))


def test_hours_of_background_are_sampled_and_every_sound_is_kept():
    items = [example(0, 3_600_000, "others"), *(example(at, 100, "beep") for at in range(1, 6))]
    windows = windows_of(SimpleNamespace(items=items, scenes=False), np.random.default_rng(0))
    assert [item.variant for item, _ in windows] == ["others"] * 100 + ["beep"] * 5


def test_the_mixer_keeps_a_short_recording_but_no_sliver_of_a_long_one():
    items = [example(at, frames, "others") for at, frames in enumerate([6_001, 20, 5_000])]
    assert [piece.length for piece in backgrounds_of(items)] == [3_000, 3_000, 20, 3_000, 2_000]


def test_one_class_alone_gets_a_forecast_and_no_accuracy(kcat, hasty, toy_clips, tmp_path):
    rows = [(file, "beep") for file in (toy_clips / "beep").iterdir()]
    table = toy.write_table(tmp_path / "t.tsv", "filename label", rows)
    result = kcat("train", table, tmp_path / "m.h5")
    assert result.stdout.startswith("In a stream") and "accuracy" not in result.stdout
    assert "give --reject" in result.stdout


def test_a_class_of_digital_silence_is_refused(kcat, tmp_path):
    clips = toy.write_clips(tmp_path / "clips", [0])
    toy.write(clips / "muted" / "take.wav", np.zeros(toy.RATE))
    error = kcat("train", clips, tmp_path / "m.h5", fails=True).stderr
    assert "every example of 'muted' is digital silence: muted/take.wav" in error
