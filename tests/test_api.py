import numpy as np
import pytest
import soundfile
import soxr
import toy

import kcat as api


def spans(events):
    return [(event.onset, event.offset, event.label) for event in events]


def test_the_api_answers_as_the_command_line_does(kcat, toy_model, toy_stream):
    model, (samples, rate) = (
        api.load(str(toy_model())),
        soundfile.read(toy_stream[0], dtype="int16"),
    )
    assert model.classes == toy.CLASSES
    expected = toy.events(kcat("decode", toy_model(), toy_stream[0], "--continuous").stdout)
    for form in samples, samples / 32768, np.column_stack([samples, samples]):
        toy.assert_near(spans(model.detect(form, rate)), expected, 1e-6)
    [row] = toy.rows(kcat("decode", toy_model(), toy_stream[0], "--n-best", 3).stdout)
    ranking = model.classify(samples, rate)
    assert [label for label, _ in ranking] == [row["label"], row["label2"], row["label3"]]
    assert ranking[0][1] == pytest.approx(float(row["confidence"]), abs=1e-3)


@pytest.mark.parametrize("system", ["erg2-base", "erg2-lda3", "knn-bands"])
@pytest.mark.parametrize("seed", range(6))
def test_random_chunks_give_the_batch_events(toy_model, system, seed):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.uniform(0, 5, (10, 2)))  # overlapping, so that decisions are close
    sounds = [(on, min(off, on + 0.6), rng.choice(toy.CLASSES)) for on, off in times]
    rate = [toy.RATE, 11_025][seed % 2]
    samples = soxr.resample(toy.recording(sounds, 5, seed), toy.RATE, rate)
    options = {"max_latency": 0.2} if seed == 5 else {}
    model = api.load(toy_model(system))
    listener, found, announced = model.listen(rate, **options), [], set()
    for chunk in toy.cut(samples.copy(), rng, rng.integers(3, 150)):
        found += listener.push(chunk)
        announced.update(listener.sounding)
        chunk[:] = 1  # as a sound card reuses its buffer
    found += listener.flush()
    expected = model.detect(samples, rate, **options)
    assert len(expected) > 1
    assert spans(found) == spans(expected)
    assert [e.confidence for e in found] == pytest.approx([e.confidence for e in expected], 1e-3)
    assert announced <= {(event.onset, event.label) for event in found}


def test_an_event_is_out_soon_after_its_end(toy_model, toy_stream):
    listener = api.load(toy_model()).listen(toy.RATE, max_latency=0.1)
    assert listener.confidences == {}
    samples, _ = soundfile.read(toy_stream[0])
    delays = [listener.time - e.offset for c in samples.reshape(-1, 80) for e in listener.push(c)]
    assert len(delays) == 3
    assert max(delays) < 0.1 + 0.06  # derivatives look four frames ahead
    assert listener.sounding == [(pytest.approx(4, abs=0.04), "beep")]
    assert listener.confidences["beep"] > 0.9


def test_no_samples_hold_no_events(toy_model):
    assert api.load(toy_model()).detect(np.zeros(0), 16_000) == []


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(0), 8000, "no samples"),
        ([0.0, np.nan], 8000, "NaN"),
        (np.zeros((2, 8000)), 8000, r"shape \(samples, channels\)"),
        (np.zeros(9, np.uint8), 8000, "not uint8"),
        (np.zeros(9), 0, "sample rate"),
        (np.zeros(9), 8000.5, "sample rate"),
        (np.full(900, np.inf, np.float16), 8000, "infinite"),
        (np.full(900, 1e30), 8000, "beyond full scale"),
        ([[0.0], [0.0, 0.0]], 8000, "equal length"),
    ],
)
def test_bad_samples_are_refused(toy_model, samples, rate, cause):
    with pytest.raises(api.KcatError, match=cause):
        api.load(toy_model()).classify(samples, rate)


def test_a_file_that_is_no_model_is_refused(toy_archive):
    with pytest.raises(api.KcatError, match="expected a model"):
        api.load(toy_archive)


def test_a_flushed_listener_is_done(toy_model, toy_stream):
    listener = api.load(toy_model()).listen(toy.RATE)
    listener.push(soundfile.read(toy_stream[0])[0])
    assert [event.label for event in listener.flush()] == ["beep"]
    assert listener.flush() == listener.sounding == []
    with pytest.raises(api.KcatError, match="flushed"):
        listener.push(np.zeros(800))


def test_a_rate_may_be_a_float_and_a_grammar_a_path(toy_model, toy_stream, tmp_path):
    model, samples = api.load(toy_model()), soundfile.read(toy_stream[0])[0]
    assert model.detect(samples, float(toy.RATE)) == model.detect(samples, toy.RATE)
    rows = [("<start>", "beep"), ("beep", "beep")]
    grammar = toy.write_table(tmp_path / "g.tsv", "from to", rows)
    for path in grammar, str(grammar):
        assert {event.label for event in model.detect(samples, toy.RATE, grammar=path)} == {"beep"}
    with pytest.raises(api.KcatError, match=r"absent\.tsv: No such file"):
        model.listen(toy.RATE, grammar=tmp_path / "absent.tsv")
    with pytest.raises(api.KcatError, match="did you mean 'sensitivity'"):
        model.listen(toy.RATE, sensitivty=0.7)


def test_paths_and_switches_are_checked_in_every_call(toy_model):
    model, samples = api.load(toy_model()), toy.clip("hum", 0)
    for call, cause in [
        (lambda: api.load(None), "path is None; it must be a path"),
        (lambda: model.save(""), "path is ''; it must be a path"),
        (lambda: model.save(toy_model(), force="no"), "force is 'no'; it must be True or False"),
        (lambda: model.classify(samples, toy.RATE, reject="no"), "reject is 'no'"),
        (lambda: model.listen(toy.RATE, variants="no"), "variants is 'no'"),
        (lambda: model.listen(toy.RATE, grammar=""), "grammar is ''"),
    ]:
        with pytest.raises(api.KcatError, match=cause):
            call()


def test_each_class_may_have_its_own_sensitivity(toy_model, toy_stream):
    model, samples = api.load(toy_model()), soundfile.read(toy_stream[0])[0]

    def heard(sensitivity):
        return {event.label for event in model.detect(samples, toy.RATE, sensitivity=sensitivity)}

    assert heard({"hum": 1e-300}) == {"beep", "hiss"}
    assert heard({"hum": 0.5, None: 1e-300}) == {"hum"}
