"""Search by example, partial labels, corrections and tags, on synthetic sounds."""

import effort
import numpy as np
import pytest
import soundfile
import soxr
import toy

import kcat as api
from kcat.core.corpus import OTHERS
from kcat.systems.texture.embedder import Embedder
from kcat.systems.texture.features.filters import Filters
from kcat.systems.texture.training import weak
from kcat.systems.texture.training.lookalikes import without_lookalikes
from kcat.workflows.training import Training

EVENTS = "filename onset offset event_label"


def song(length, count=36):
    """The three sounds in turn, as events and as audio."""
    events = [
        (1 + 2.5 * length * n, 1 + length * (2.5 * n + 1), toy.CLASSES[n % 3]) for n in range(count)
    ]
    return events, toy.recording(events, events[-1][1] + 1, seed=1)


def marked(folder, length, keep):
    events, samples = song(length)
    toy.write(folder / "song.wav", samples)
    rows = [("song.wav", f"{on:.3f}", f"{off:.3f}", label) for on, off, label in keep(events)]
    return events, toy.write_table(folder / "marked.tsv", EVENTS, rows)


@pytest.mark.parametrize("length", [0.1, 0.8])
def test_search_ranks_a_class_first_from_audio_and_from_its_archive(kcat, tmp_path, length):
    events, table = marked(tmp_path, length, lambda events: events[1:7:3])
    found = kcat("search", table, tmp_path / "song.wav", "--top", 14).stdout
    toy.assert_near(sorted(toy.events(found)[:12]), events[1::3], within=0.3 * length)
    confidences = [float(row["confidence"]) for row in toy.rows(found)]
    assert confidences == sorted(confidences, reverse=True) and confidences[11] > 0.7
    assert max(confidences[12:], default=0) < 0.6
    kcat("extract-feats", tmp_path / "song.wav", tmp_path / "song.h5", "--type", "texture")
    assert kcat("search", table, tmp_path / "song.h5", "--top", 14).stdout == found


def test_one_file_is_an_example_that_is_named_after_it(kcat, toy_stream, tmp_path):
    example = toy.write(tmp_path / "fridge.wav", toy.clip("hum", 9))
    [(onset, offset, label)] = toy.events(kcat("search", example, toy_stream[0], "--top", 1).stdout)
    assert label == "fridge" and 2.4 < onset < offset < 3.5


def test_recordings_of_another_bandwidth_are_searched_in_theirs(kcat, data, tmp_path):
    example = next((data / "kitchen20").rglob("*.ogg"))
    samples, rate = soundfile.read(example)
    for name, kept in ("a", rate), ("b", rate), ("narrow", 8000):
        toy.write(tmp_path / f"{name}.wav", soxr.resample(samples, rate, kept), kept)
    rows = toy.rows(kcat("search", example, tmp_path).stdout)
    assert max(float(r["confidence"]) for r in rows if r["filename"] == "narrow.wav") > 0.6


def background_of(table):
    """The frames that stay background, and the examples that the sounds have."""
    training = Training.of("texture")
    with training.features(table, None) as source:
        examples = without_lookalikes(training.examples(source), 3700.0)
        background = np.zeros(examples.archive.lengths[0], bool)
    for item in examples.by_variant[OTHERS]:
        background[item.whole.start : item.whole.stop] = True
    return background, {k: len(items) for k, items in examples.by_variant.items() if k != OTHERS}


@pytest.mark.parametrize(("length", "examples"), [(0.1, 12), (0.8, 3)])
def test_unmarked_events_of_a_marked_class_are_no_background(tmp_path, caplog, length, examples):
    caplog.set_level("INFO")
    events, table = marked(tmp_path, length, lambda events: events[:9:3])
    background, counts = background_of(table)
    assert [background[round(50 * (on + off))] for on, off, _ in events] == [False, True, True] * 12
    assert counts == {"beep": examples} and "9 unmarked stretches" in caplog.text


@pytest.mark.parametrize("length", [0.1, 0.8])
def test_full_labels_lose_no_background(tmp_path, length):
    _, table = marked(tmp_path, length, lambda events: events[::3])
    background, counts = background_of(table)
    assert (~background).sum() == pytest.approx(12 * 100 * length, abs=12) and counts == {
        "beep": 12
    }


def test_a_rejected_false_alarm_does_not_come_back(toy_clips, tmp_path):
    def stream(seed):
        """Twice a beep that the model was taught, and twice one that wavers."""
        samples = toy.recording([(at, at + 0.5, "beep") for at in (1, 3, 5, 7)], 9, seed)
        samples[4 * toy.RATE :] *= 1 + 0.3 * np.sin(
            2 * np.pi * 12 * np.arange(5 * toy.RATE) / toy.RATE
        )
        return samples

    toy.write(tmp_path / "heard.wav", stream(0))
    toy.write(tmp_path / "room/others/long.wav", toy.recording([], 120, seed=3))
    sources = [toy_clips, tmp_path / "room"]
    with effort.modest():
        found = api.train(sources, jobs=1).detect(stream(0), toy.RATE)
        assert [round(event.onset) for event in found] == [1, 3, 5, 7]
        rows = [("heard.wav", e.onset, e.offset, OTHERS, "partial") for e in found[2:]]
        table = toy.write_table(tmp_path / "c.tsv", f"{EVENTS} coverage", rows)
        corrected = api.train([*sources, table], jobs=1)
    for seed in 0, 1:
        assert [round(event.onset) for event in corrected.detect(stream(seed), toy.RATE)] == [1, 3]


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    """A table of clips with two sounds each, and those sounds' true events."""
    folder, rng, truth = tmp_path_factory.mktemp("tagged"), np.random.default_rng(0), []
    for number in range(18):
        first, second = rng.permutation(np.delete(toy.CLASSES, number % 3)).tolist()
        onset = rng.uniform(0.3, 0.8)
        truth.append([(onset, onset + 1, first), (onset + 2, onset + 3, second)])
        toy.write(folder / f"{number:02}.wav", toy.recording(truth[-1], 4.5, number))
    rows = [(f"{n:02}.wav", ",".join(e[2] for e in events)) for n, events in enumerate(truth)]
    return toy.write_table(folder / "weak.tsv", "filename event_labels", rows), truth


def test_tags_are_placed_in_time(tagged):
    training = Training.of("texture")
    with training.features(tagged[0], None) as source:
        embedder = Embedder.of(Filters(source.front_end, (), ()))
        timed = weak.with_times(training.examples(source), embedder, 0)
    events = sorted((item.whole, item.variant) for item in timed.items if item.variant != OTHERS)
    found = [(frames.start / 100, frames.stop / 100, label) for frames, label in events]
    truth = [event for events in tagged[1] for event in events]
    toy.assert_near(found, truth, within=1)
    assert (
        np.mean(
            np.abs([np.subtract(a[:2], b[:2]) for a, b in zip(found, truth, strict=True)]) < 0.1
        )
        > 0.7
    )


def test_a_model_from_tags_tags_clips_and_finds_events(kcat, tagged, tmp_path):
    events = [(0.5, 1.5, "hum"), (2.5, 3.5, "beep")]
    clip, model = toy.write(tmp_path / "new.wav", toy.recording(events, 4.5, 99)), tmp_path / "m.h5"
    with effort.modest():
        assert "F1: 100.0% over labels" in kcat("train", tagged[0], model).stdout
    assert sorted(toy.labels(kcat("decode", model, clip).stdout)) == ["beep", "hum"]
    floor = toy.write(tmp_path / "floor.wav", toy.recording([], 4.5, 98))
    assert toy.labels(kcat("decode", model, floor, "--reject").stdout) == [OTHERS]
    toy.assert_near(toy.events(kcat("decode", model, clip, "--continuous").stdout), events, 0.15)
