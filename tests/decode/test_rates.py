"""A model that depends on bandwidth refuses audio at another rate, and its remedy works."""

from pathlib import Path

import numpy as np
import pytest
import soxr
import toy

import kcat as api

HIGH, LOW = 32_000, 8000


def sound(label, seed, rate=HIGH):
    """A tap is white noise. A fan lacks the high frequencies, as a tap does at a low rate."""
    noise = np.random.default_rng(seed).normal(0, 0.1, HIGH // 2)
    if label == "fan":
        noise = soxr.resample(soxr.resample(noise, HIGH, 5000), 5000, HIGH)
    return soxr.resample(noise, HIGH, rate).astype(np.float32)


def clips(rate=HIGH, seeds=range(3)):
    return [(sound(label, s, rate), rate, label) for label in ("fan", "tap") for s in seeds]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rates") / "model.h5"
    api.train(clips(), "gmm-base", jobs=1).save(path)
    return path


@pytest.fixture
def taps(tmp_path):
    for rate in LOW, HIGH:
        toy.write(tmp_path / "taps" / f"{rate}.wav", sound("tap", 9, rate), rate)
    return tmp_path / "taps"


@pytest.mark.parametrize("system", ["gmm-base", "knn-mfcc", "perclass-ica1"])
@pytest.mark.parametrize(("trained", "given"), [(HIGH, LOW), (LOW, HIGH)])
def test_another_rate_is_refused_and_the_remedy_works(system, trained, given):
    model, tap = api.train(clips(trained), system, jobs=1), sound("tap", 9, given)
    cause = f"rate is {given} Hz, .* trained on {trained} Hz, .* train it with rate={LOW}$"
    for call in model.classify, model.detect:
        with pytest.raises(api.KcatError, match=cause):
            call(tap, given)
    mended = api.train(clips(trained), system, jobs=1, rate=LOW)
    for label in "fan", "tap":
        assert mended.classify(sound(label, 9, given), given)[0][0] == label


def test_a_near_rate_is_taken(model):
    assert api.load(model).classify(sound("tap", 9, 30_000), 30_000)[0][0] == "tap"
    with pytest.raises(api.KcatError, match="24000 Hz"):
        api.load(model).listen(24_000)


@pytest.mark.parametrize("options", [(), ("--continuous",)])
@pytest.mark.parametrize("archived", [False, True])
def test_decode_names_the_file_or_skips_it(kcat, model, taps, archived, options):
    source = taps.with_suffix(".h5") if archived else taps
    if archived:
        kcat("extract-feats", taps, source)
    error = kcat("decode", model, source, *options, fails=True).stderr
    assert f"{LOW}.wav: the audio's rate is {LOW} Hz" in error
    assert f"--rate {LOW}" in error
    rows = toy.rows(kcat("decode", model, source, *options, "--skip-bad").stdout)
    assert {Path(row["filename"]).name for row in rows} == {f"{HIGH}.wav"}


def test_mixed_rates_are_warned_of_and_a_stray_one_does_not_count(caplog):
    model = api.train(clips() + clips(LOW) + clips(16_000, [0])[:1], "gmm-base", jobs=1)
    assert model.model.audio_rates == (LOW, HIGH)
    assert f"rates from {LOW} to {HIGH} Hz" in caplog.text


def test_crossval_tests_every_rate(kcat, tmp_path):
    for at, (samples, rate, label) in enumerate(clips() + clips(LOW, [5])[:1]):
        toy.write(tmp_path / label / f"{at}.wav", samples, rate)
    found = kcat("crossval", tmp_path, "--system", "knn-mfcc", "--folds", 2).stdout
    assert len(toy.rows(found)) == 7


def test_a_model_of_format_1_refuses_nothing():
    model = api.load(Path(__file__).parents[1] / "io" / "formats" / "hmm-1.h5")
    assert model.classify(soxr.resample(toy.clip("hum", 0), toy.RATE, 4000), 4000)
