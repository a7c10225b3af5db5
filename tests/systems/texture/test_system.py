import numpy as np
import pytest
import soxr
import toy

import kcat as api
from kcat.io.archive import SCORES, Archive

OVERLAPPING = [(1.0, 1.7, "beep"), (3.0, 3.9, "hum"), (3.4, 4.2, "hiss"), (5.5, 6.1, "beep")]


@pytest.fixture(scope="module")
def model(texture_model):
    return api.load(texture_model)


def spans(events):
    return [(event.onset, event.offset, event.label) for event in events]


def test_it_labels_unheard_clips(kcat, texture_model, toy_tests):
    rows = toy.rows(kcat("decode", texture_model, toy_tests).stdout)
    assert [row["label"] for row in rows] == [row["filename"].split("/")[0] for row in rows]


def test_it_hears_two_sounds_at_once_unless_held_to_one_track(model):
    samples = toy.recording(OVERLAPPING, 7, seed=1)
    toy.assert_near(spans(model.detect(samples, toy.RATE)), OVERLAPPING, within=0.2)
    single = spans(model.detect(samples, toy.RATE, tracks=1))
    assert len(single) >= 3
    assert all(a[1] <= b[0] for a, b in zip(single, single[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize("seed", range(3))
def test_any_blocks_give_the_batch_events(model, seed):
    samples, listener = toy.recording(OVERLAPPING, 7, seed), model.listen(toy.RATE)
    blocks = toy.cut(samples, np.random.default_rng(seed), 60)
    live = [event for block in blocks for event in listener.push(block)] + listener.flush()
    assert sorted(spans(live)) == spans(model.detect(samples, toy.RATE)) != []


def test_sensitivity_trades_misses_for_false_alarms(model):
    samples = toy.recording(OVERLAPPING, 7, seed=1)
    heard = [
        sum(e.offset - e.onset for e in model.detect(samples, toy.RATE, sensitivity=s))
        for s in (0.01, 0.5, 0.99)
    ]
    assert heard[0] < heard[1] < heard[2]


@pytest.mark.parametrize("gain", [0.1, 10])
def test_gain_changes_nothing(model, gain):
    clip = toy.clip("hum", 200)
    plain, scaled = (model.classify(samples, toy.RATE) for samples in (clip, gain * clip))
    assert dict(scaled) == pytest.approx(dict(plain), abs=1e-3)


def test_an_untrimmed_take_and_another_rate_keep_the_label(model):
    take = toy.recording([(41.0, 41.6, "beep")], 65, seed=3)
    assert model.classify(take, toy.RATE)[0][0] == "beep"
    assert (
        model.classify(soxr.resample(toy.clip("hiss", 9), toy.RATE, 48000), 48000)[0][0] == "hiss"
    )


@pytest.mark.parametrize("level", [0, 3e-5, 1e-3])
def test_silence_and_a_noise_floor_give_no_events(model, level):
    assert model.detect(level * np.random.default_rng(0).standard_normal(20 * 16000), 16000) == []


def test_digital_silence_and_strangers_are_others(model):
    assert model.classify(np.zeros(4000), toy.RATE)[0][0] == "others"
    clicks = toy.recording([], 2, seed=0)
    clicks[::900] = 0.8
    assert model.classify(clicks, toy.RATE)[0][0] in toy.CLASSES
    assert model.classify(clicks, toy.RATE, reject=True)[0][0] == "others"


@pytest.mark.parametrize("length", [1, 100, 900])
def test_a_few_samples_give_finite_results(model, length):
    samples = toy.clip("hiss", 0)[2000:][:length]
    assert np.isfinite([confidence for _, confidence in model.classify(samples, toy.RATE)]).all()
    assert all(
        0 <= e.onset < e.offset <= length / toy.RATE for e in model.detect(samples, toy.RATE)
    )


def test_saved_scores_follow_the_events(kcat, texture_model, tmp_path):
    audio = toy.write(tmp_path / "a.wav", toy.recording(OVERLAPPING, 7, seed=1))
    kcat("decode", texture_model, audio, "--continuous", "--scores", tmp_path / "s.h5")
    archive = Archive(tmp_path / "s.h5", SCORES)
    assert archive.classes == toy.CLASSES
    at = (np.array([0.4, 1.35, 3.65]) / archive.period).astype(int)
    assert (archive.read(0)[at] > 0.5).tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 1]]


def test_the_stages_give_the_model_of_train_with_any_jobs(kcat, hasty, tmp_path):
    clips = toy.write_clips(tmp_path / "clips", range(3))
    feats, filters, staged, direct = (tmp_path / f"{name}.h5" for name in "abcd")
    kcat("extract-feats", clips, feats, "--type", "texture")
    kcat("learn-filters", feats, filters)
    kcat("train-texture", feats, clips, filters, staged)
    kcat("train", clips, direct, "--jobs", 2)
    np.testing.assert_equal(toy.contents(staged), toy.contents(direct))


def test_the_step_follows_the_events_and_one_recording_is_enough(kcat, hasty, tmp_path):
    notes = [(0.2 + 0.2 * at, 0.28 + 0.2 * at, toy.CLASSES[at % 2]) for at in range(170)]
    toy.write(tmp_path / "song.wav", toy.recording(notes, 35, seed=0))
    rows = [("song.wav", *note) for note in notes]
    table = toy.write_table(tmp_path / "notes.tsv", "filename onset offset label", rows)
    assert "of 170 examples" in kcat("train", table, tmp_path / "m.h5").stdout
    assert "step: 0.010 s" in kcat("info", tmp_path / "m.h5").stdout


def test_one_example_a_class_trains_and_says_what_it_could_not_test(kcat, hasty, tmp_path):
    clips, model = toy.write_clips(tmp_path / "clips", [0]), tmp_path / "m.h5"
    assert "Not cross-validated" in kcat("train", clips, model).stdout
    assert toy.labels(kcat("decode", model, clips).stdout) == [*toy.CLASSES]


def test_other_features_are_refused(kcat, toy_archive, tmp_path):
    error = kcat("learn-filters", toy_archive, tmp_path / "f.h5", fails=True).stderr
    assert "--type texture" in error
