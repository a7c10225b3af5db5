"""Floors on real audio, a few points below what the system reaches."""

import effort
import numpy as np
import pytest
import soundfile
import soxr
import toy

import kcat as api
from kcat.metrics.events import count_events
from kcat.systems.texture.settings import CLIPS
from kcat.workflows.training import Training

RATE = 16_000
EVERYDAY = "Cough", "Dishes", "DoorClapping", "GlassBreaking", "HandsClapping"
UNKNOWN = "speech-1688", "speech-3080", "music-rock", "birds", "traffic", "crowd"


def read(path):
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


def test_one_fold_of_esc10(data, tmp_path, monkeypatch):
    monkeypatch.setitem(vars(CLIPS), "rows", 960)  # two copies of each clip, to be quick
    rows = toy.rows((data / "esc10.tsv").read_text())
    known = [(data / r["filename"], r["label"], r["group"]) for r in rows if r["fold"] != "1"]
    training = Training.of("texture")
    table = toy.write_table(tmp_path / "train.tsv", "filename label group", known)
    with training.features(table, tmp_path / "model.h5") as features:
        trained = training.system.train(training.examples(features), continuous=False)
    model, tests = api.Recogniser(trained.model), [row for row in rows if row["fold"] == "1"]
    answers = [model.classify(*soundfile.read(data / row["filename"]))[0] for row in tests]
    right = [label == row["label"] for (label, _), row in zip(answers, tests, strict=True)]
    truth = {path.name: label for path, label, _ in known}
    held_out = [guess.label == truth[guess.path.name] for guess in trained.held_out]
    assert len(right) == 80 and np.mean(right) >= 0.945
    assert len(held_out) == 320 and np.mean(held_out) >= 0.935
    assert np.mean([c for _, c in answers]) == pytest.approx(np.mean(right), abs=0.08)


@pytest.fixture(scope="module")
def everyday(data):
    """A model of ten clips a class, and the clips that are left to test it on.

    Both come from the second half of each folder, which the built-in background has not heard.
    """
    known, tests = [], []
    for label in EVERYDAY:
        files = sorted((data / "everyday" / label).iterdir())
        clips = [(read(file), RATE, label) for file in files[len(files) // 2 :]]
        known, tests = known + clips[:20:2], tests + clips[1:20:2] + clips[20:30]
    return api.train(known, jobs=1), tests


@pytest.mark.parametrize(
    ("rate", "found_share", "foverlap"), [(RATE, 0.72, 0.65), (8_000, 0.66, 0.67)]
)
def test_everyday_sounds_are_found_over_a_real_background(
    data, everyday, rate, found_share, foverlap
):
    (model, clips), rng = everyday, np.random.default_rng(0)
    parts, truth, at = [], [], 0
    for index in rng.permutation(len(clips)):
        samples, _, label = clips[index]
        samples = samples[: 3 * RATE]
        parts += [np.zeros(2 * RATE), 0.3 * samples / np.abs(samples).max()]
        at += 2 * RATE + len(samples)
        truth.append(api.Event((at - len(samples)) / RATE, at / RATE, label))
    room = np.resize(read(data / "unknown" / "inside-a-train.ogg"), at)
    samples = np.concatenate(parts) + 0.002 * room / room.std()
    found = model.detect(soxr.resample(samples, RATE, rate), rate)
    missed = count_events(found, truth).false_alarms  # true events that nothing overlaps
    counts = count_events(truth, found)
    assert 1 - missed / len(truth) >= found_share
    assert counts.false_alarms <= 8
    assert counts.foverlap >= foverlap


def test_talk_music_and_places_raise_few_false_alarms(data, everyday):
    takes = [read(data / "unknown" / f"{name}.ogg") for name in UNKNOWN]
    found = [event for take in takes for event in everyday[0].detect(take, RATE)]
    assert len(found) <= 3  # five classes promise about 0.5 in these six minutes


def test_a_model_of_telephone_audio_is_quiet_too(data):
    """Its narrow band must not be what tells its class from the built-in background."""
    files = sorted((data / "everyday" / "ElectricalShaver").iterdir())[-8:]
    clips = [(soxr.resample(read(file), RATE, 8_000), 8_000, "shaver") for file in files]
    with effort.reduced(150, 300):
        model = api.train(clips[:5], jobs=1)
    assert all(model.detect(np.pad(samples, 8_000), 8_000) for samples, *_ in clips[5:])
    takes = (read(data / "unknown" / f"{name}.ogg") for name in ("birds", "traffic", "crowd"))
    assert [event for take in takes for event in model.detect(take, RATE)] == []


@pytest.mark.parametrize("name", ["faint hiss", "loud hiss", "blip", "blip in silence"])
def test_hiss_and_a_blip_get_little_confidence_as_clips(everyday, name):
    noise = np.random.default_rng(0).standard_normal(2 * RATE)
    blip = 0.3 * np.sin(2 * np.pi * 1000 * np.arange(RATE * 4 // 1000) / RATE)
    samples = {
        "faint hiss": 1e-3 * noise,
        "loud hiss": 0.1 * noise,
        "blip": blip,
        "blip in silence": np.pad(blip, RATE // 2),
    }[name]
    model = everyday[0]
    assert all(sure < 0.5 for label, sure in model.classify(samples, RATE) if label in EVERYDAY)
    assert model.classify(samples, RATE, reject=True)[0][0] == "others"


def test_the_notes_of_a_finch(data, tmp_path):
    """Short events take the path of the finer steps. A small network keeps the test quick."""

    def bouts(part, count):
        events = {}
        for row in toy.rows((data / "birdsong" / part / "events.tsv").read_text()):
            event = api.Event(float(row["onset"]), float(row["offset"]), row["event_label"])
            events.setdefault(data / "birdsong" / part / row["filename"], []).append(event)
        return [(*soundfile.read(path), notes) for path, notes in list(events.items())[:count]]

    with effort.reduced(300, 600):
        model = api.train(bouts("train", 6), jobs=1)
    first, *rest = (
        count_events(notes, model.detect(samples, rate), collar=0.02, onset_only=True)
        for samples, rate, notes in bouts("test", 8)
    )
    assert sum(rest, first).event_f1 >= 0.87
