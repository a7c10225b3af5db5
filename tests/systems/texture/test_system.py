from dataclasses import replace

import effort
import numpy as np
import pytest
import soxr
import toy

import kcat as api
from kcat.io.archive import SCORES, Archive
from kcat.systems.texture.settings import BANDWIDTHS

OVERLAPPING = [(1.0, 1.7, "beep"), (3.0, 3.9, "hum"), (3.4, 4.2, "hiss"), (5.5, 6.1, "beep")]
TIME = np.arange(round(0.7 * toy.RATE)) / toy.RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))
STRANGERS = {
    "rising chirp": 0.2 * np.sin(2 * np.pi * (400 + 2000 * TIME) * TIME),
    "falling chirp": 0.2 * np.sin(2 * np.pi * (3500 - 2000 * TIME) * TIME),
    "burst": 0.3 * NOISE * np.exp(-25 * TIME),
    "clicks": 0.8 * (np.arange(len(TIME)) % 900 == 0),
    **{f"{hertz} Hz": 0.2 * np.sin(2 * np.pi * hertz * TIME) for hertz in (600, 2200, 3000)},
}


@pytest.fixture(scope="module")
def model(texture_model):
    return api.load(texture_model)


def spans(events):
    return [(event.onset, event.offset, event.label) for event in events]


def take_of(sound, seed=1):
    """A sound in three seconds of faint noise."""
    samples = toy.recording([], 3, seed)
    samples[toy.RATE :][: len(sound)] += sound
    return samples


def toy_examples(seeds=range(5)):
    return [(toy.clip(label, seed), toy.RATE, label) for label in toy.CLASSES for seed in seeds]


@pytest.fixture(scope="module")
def fading():
    """Sounds that drown in ever more noise, so that their confidences are of every size."""
    events = [(0.5 + 2 * at, 1.2 + 2 * at, toy.CLASSES[at % 3]) for at in range(18)]
    noise = toy.recording([], 36, seed=2) * np.geomspace(10, 200, 36 * toy.RATE)
    return toy.recording(events, 36, seed=1) + noise


def test_it_labels_unheard_clips(kcat, texture_model, toy_tests):
    rows = toy.rows(kcat("decode", texture_model, toy_tests).stdout)
    assert [row["label"] for row in rows] == [row["filename"].split("/")[0] for row in rows]


def test_it_hears_two_sounds_at_once_unless_held_to_one_track(model):
    samples = toy.recording(OVERLAPPING, 7, seed=1)
    toy.assert_near(spans(model.detect(samples, toy.RATE)), OVERLAPPING, within=0.2)
    single = spans(model.detect(samples, toy.RATE, tracks=1))
    assert len(single) >= 3
    assert all(a[1] <= b[0] for a, b in zip(single, single[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize("label", toy.CLASSES)
def test_sounds_at_the_very_start_and_end_of_a_stream_are_found(model, label):
    events = [(0.12, 0.8, label), (3.3, 4.0, label)]
    found = model.detect(toy.recording(events, 4, seed=1), toy.RATE)
    toy.assert_near(spans(found), events, within=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_any_blocks_give_the_batch_events(model, seed):
    samples, listener = toy.recording(OVERLAPPING, 7, seed), model.listen(toy.RATE)
    blocks = toy.cut(samples, np.random.default_rng(seed), 60)
    live = [event for block in blocks for event in listener.push(block)] + listener.flush()
    assert sorted(spans(live)) == spans(model.detect(samples, toy.RATE)) != []


@pytest.mark.parametrize("options", [{}, {"tracks": 1}, {"max_latency": 0.5}], ids=str)
def test_doubtful_events_too_are_the_same_in_any_blocks(model, fading, options):
    listener = model.listen(toy.RATE, sensitivity=0.999, **options)
    blocks = toy.cut(fading, np.random.default_rng(0), 200)
    live = [event for block in blocks for event in listener.push(block)] + listener.flush()
    live.sort(key=lambda event: (event.onset, event.label))
    batch = model.detect(fading, toy.RATE, sensitivity=0.999, **options)
    assert spans(live) == spans(batch) != []
    assert [e.confidence for e in live] == pytest.approx([e.confidence for e in batch], abs=1e-3)


def test_sensitivity_adds_events_and_moves_no_border_or_confidence(model, fading):
    few, usual, many = (
        set(model.detect(fading, toy.RATE, sensitivity=s)) for s in (0.01, 0.5, 0.99)
    )
    assert set() < few < usual <= many


@pytest.mark.parametrize("label", toy.CLASSES)
def test_the_sensitivity_of_one_class_leaves_the_others_alone(model, fading, label):
    usual = model.detect(fading, toy.RATE)
    deaf = model.detect(fading, toy.RATE, class_sensitivities={label: 1e-12})
    assert deaf == [event for event in usual if event.label != label] != usual


def test_more_false_alarms_lower_the_thresholds_as_a_sensitivity_does(model, fading):
    def allowing(rate):
        verifier = replace(model.model.verifier, false_alarms=rate)
        return api.Recogniser(replace(model.model, verifier=verifier))

    verifier = model.model.verifier
    assert all(verifier.threshold(at, 10) < verifier.threshold(at, 1) for at in range(3))
    strict = allowing(verifier.false_alarms / 99**2).detect(fading, toy.RATE)
    assert strict == model.detect(fading, toy.RATE, sensitivity=0.01)
    assert set(strict) < set(allowing(10).detect(fading, toy.RATE))


@pytest.mark.parametrize("name", STRANGERS)
def test_it_stays_silent_on_a_sound_that_it_was_not_taught(model, name):
    assert model.detect(take_of(STRANGERS[name]), toy.RATE) == []


def test_examples_of_others_remove_a_false_alarm(model):
    def buzzer(seed):
        """A beep with a second tone."""
        pitch = np.random.default_rng(seed).uniform(0.98, 1.02)
        return take_of(sum(0.1 * np.sin(2 * np.pi * f * pitch * TIME) for f in (1200, 1700)), seed)

    assert [event.label for event in model.detect(buzzer(9), toy.RATE)] == ["beep"]
    with effort.modest():
        others = [(buzzer(seed), toy.RATE, "others") for seed in range(5)]
        taught = api.train(toy_examples() + others, jobs=1)
    assert taught.detect(buzzer(9), toy.RATE) == []
    assert taught.classify(buzzer(9), toy.RATE)[0][0] == "others"
    events = [(1.0, 1.7, "beep"), (3.0, 3.9, "hum"), (5.0, 5.8, "hiss")]
    found = taught.detect(toy.recording(events, 7, seed=1), toy.RATE)
    toy.assert_near(spans(found), events, within=0.2)


def test_a_blip_of_a_beep_gets_little_confidence_and_a_whole_sound_much(model):
    true = [model.classify(toy.clip(label, 77), toy.RATE)[0][1] for label in toy.CLASSES]
    assert min(true) > 0.85
    blip = toy.sound("beep", 0.004, np.random.default_rng(0))
    for samples in blip, np.pad(blip, 4000), take_of(blip):
        assert dict(model.classify(samples, toy.RATE))["beep"] < 0.5


@pytest.mark.parametrize("gain", [0.1, 10])
def test_gain_changes_little(model, gain):
    clip = toy.clip("hum", 200)
    plain, scaled = (model.classify(samples, toy.RATE) for samples in (clip, gain * clip))
    assert dict(scaled) == pytest.approx(dict(plain), abs=0.05)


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


def test_short_and_long_sounds_each_get_their_step_and_one_recording_is_enough(kcat, tmp_path):
    bar = (0.3, 0.38, "beep"), (0.5, 0.58, "beep"), (0.9, 1.6, "hum")
    notes = [(2 * at + on, 2 * at + off, label) for at in range(18) for on, off, label in bar]
    toy.write(tmp_path / "song.wav", toy.recording(notes, 36, seed=0))
    rows, path = [("song.wav", *note) for note in notes], tmp_path / "m.h5"
    table = toy.write_table(tmp_path / "notes.tsv", "filename onset offset label", rows)
    with effort.modest():
        assert "of 54 examples" in kcat("train", table, path).stdout
    assert "step: 0.010 s, 0.080 s" in kcat("info", path).stdout
    model, samples = api.load(path), toy.recording(notes[:9], 6, seed=1)
    found = spans(model.detect(samples, toy.RATE))
    toy.assert_near(found, notes[:9], within=0.06)
    listener, blocks = model.listen(toy.RATE), toy.cut(samples, np.random.default_rng(0), 60)
    live = [event for block in blocks for event in listener.push(block)] + listener.flush()
    assert sorted(spans(live)) == found


def test_one_example_a_class_trains_and_says_what_it_could_not_test(kcat, hasty, tmp_path):
    clips, model = toy.write_clips(tmp_path / "clips", [0]), tmp_path / "m.h5"
    assert "Not tested, with only one example" in kcat("train", clips, model).stdout
    assert toy.labels(kcat("decode", model, clips).stdout) == [*toy.CLASSES]


def full_band(label, seed, rate):
    """A toy clip with sound in every band, as a microphone at some rate would give it."""
    samples = soxr.resample(toy.clip(label, seed), toy.RATE, 44_100)
    noise = np.random.default_rng(seed).standard_normal((2, len(samples)))
    samples += 0.005 * noise[0]
    if label == "hiss":
        samples[6615:-6615] += 0.1 * noise[1, 6615:-6615]
    return soxr.resample(samples, 44_100, rate)


def test_a_model_of_full_band_audio_understands_8_and_16_khz():
    clips = [(full_band(k, seed, 44_100), 44_100, k) for k in toy.CLASSES for seed in range(4)]
    with effort.reduced(150, 300):
        model = api.train(clips, jobs=1)
    assert tuple(head.bandwidth for head in model.model.clips) == BANDWIDTHS
    for rate in 8000, 16_000, 44_100:
        for label in toy.CLASSES:
            assert model.classify(full_band(label, 9, rate), rate)[0][0] == label
    events = [(1.0, 1.7, "beep"), (3.0, 3.9, "hum")]  # most of a hiss is lost at 8 kHz
    toy.assert_near(spans(model.detect(toy.recording(events, 5, 1), 8000)), events, within=0.2)


def test_classes_recorded_at_different_rates_are_not_told_apart_by_that(hasty, caplog):
    rates = {"beep": 8000, "hiss": 44_100, "hum": 16_000}
    clips = [(full_band(k, seed, rates[k]), rates[k], k) for k in rates for seed in range(4)]
    with caplog.at_level("INFO", "kcat"):
        model = api.train(clips, jobs=1)
    assert "examples of beep lack high frequencies" in caplog.text
    for label in toy.CLASSES:
        rankings = [model.classify(full_band(label, 9, rate), rate) for rate in rates.values()]
        assert [ranking[0][0] for ranking in rankings] == [label] * 3
    assert model.model.facts()["bandwidth"] == "3700 Hz"


def test_other_features_are_refused(kcat, toy_archive, tmp_path):
    error = kcat("learn-filters", toy_archive, tmp_path / "f.h5", fails=True).stderr
    assert "--type texture" in error
