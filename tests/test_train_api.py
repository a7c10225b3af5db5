import io
import re

import numpy as np
import pytest
import soundfile
import toy

import kcat as api

SMALL = {"rate": toy.RATE, "gaussians": 4, "rounds": 3, "jobs": 1}


def clips(seeds=range(3)):
    return [(toy.clip(label, seed), toy.RATE, label) for label in toy.CLASSES for seed in seeds]


def test_it_gives_the_model_of_the_command(toy_clips, toy_model, tmp_path):
    api.train(str(toy_clips), "erg2-base", **SMALL).save(tmp_path / "m.h5")
    np.testing.assert_equal(toy.contents(tmp_path / "m.h5"), toy.contents(toy_model()))


def test_arrays_give_the_model_of_their_files(toy_clips, toy_model, tmp_path):
    files = sorted(toy_clips.glob("*/*.wav"))
    arrays = [(*soundfile.read(file, dtype="int16"), file.parent.name) for file in files]
    api.train(iter(arrays), "erg2-base", **SMALL | {"jobs": 2}).save(tmp_path / "m.h5")
    np.testing.assert_equal(toy.contents(tmp_path / "m.h5"), toy.contents(toy_model()))


def test_a_recording_may_come_with_its_events():
    truth = [(0.5, 1.2, "beep"), (2.0, 2.8, "hum"), (3.5, 4.2, "beep")]
    events = [api.Event(*event) for event in truth]
    source = [api.Clip(toy.recording(truth, 5, 0), toy.RATE, events)]
    model = api.train([*source, (toy.recording([], 2, 1), toy.RATE, [])], "gmm-base", **SMALL)
    found = model.detect(toy.recording(truth, 5, 2), toy.RATE)
    toy.assert_near([(e.onset, e.offset, e.label) for e in found], truth)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ([], {}, "no clips"),
        ([np.zeros(9)], {}, r"clip 0: it must be \(samples, rate, label\)"),
        ([*clips([0]), (np.zeros(9), 8000, 3)], {}, "clip 3: a label must be a name"),
        ([(np.zeros(0), 8000, "a")], {}, "clip 0: it holds no audio"),
        ([(np.zeros(80), 8000, [api.Event(1, 2, "a")])], {}, "clip 0: the span .* past the end"),
        (clips(), {"gausians": 3}, "gausians does not apply to gmm-base"),
        (clips(), {"variance_floor": 2}, "^variance_floor is 2"),
        (clips(), {"rounds": "3"}, "^rounds is '3'"),
        (clips(), {"rate": 8000.5}, "^rate is 8000.5"),
        (clips(), {"jobs": 0}, "^jobs is 0"),
        (clips(), {"held_out": "h.tsv"}, "^held_out does not apply"),
        (clips(), {"system": "texture", "shift": 0.02}, r"needs shift=0.01, not 0.02"),
        ("no-such-folder", {}, "no such file or folder"),
        ("", {}, "^source is ''; it must be a path"),
        (None, {}, "^source is None; it must be a path"),
        (b"sounds", {}, "^source is b'sounds'; it must be a path"),
        (io.StringIO("a.wav"), {}, "^source is <.*StringIO.*; it must be a path"),
        (clips(), {"dictionary": {}}, "^dictionary is {}; it must be a path"),
        (clips(), {"held_out": ""}, "^held_out is ''; it must be a path"),
        (clips(), {"force": "no"}, "^force is 'no'; it must be True or False"),
        (clips(), {"scenes": "no"}, "^scenes is 'no'"),
        (clips(), {"skip_bad": []}, r"^skip_bad is \[\]"),
        (clips(), {"system": "gmm-ica1", "symmetric": "no"}, "^symmetric is 'no'"),
        (clips(), {"system": "perclass-ica1", "dimensions": 21}, "is 21, .* only 20 values"),
        (clips(), {"system": "gmm-lda3", "dimensions": 61}, "is 61, .* only 60 values"),
        (clips(), {"system": "texture", "false_alarms": 0}, "^false_alarms is 0"),
        (clips(), {"false_alarms": 2}, "^false_alarms does not apply to gmm-base"),
    ],
)
def test_errors_name_the_cause_and_no_flag(source, options, cause):
    with pytest.raises(api.KcatError, match=cause) as error:
        api.train(source, **{"system": "gmm-base"} | options)
    assert not re.search(r"--\w", str(error.value))


def test_the_command_names_flags(kcat, toy_clips, tmp_path):
    error = kcat("train", toy_clips, tmp_path / "m.h5", "--shift", 0.02, fails=True).stderr
    assert "needs --shift 0.01, not 0.02" in error


def test_a_system_that_holds_nothing_out_has_no_summary():
    assert api.train(clips(), "gmm-base", scenes=np.False_, **SMALL).summary == ""
