import tracemalloc

import numpy as np
import pytest
import soundfile

from kcat.io.source import read_source

RATE = 8000
PITCHES = {"low": 500, "mid": 1300, "high": 2900}


def tone(hertz, seconds):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2))


def pitch(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


@pytest.fixture
def clips(tmp_path):
    """Half a second of a tone for each class, with a second of silence on each side."""
    for label, hertz in PITCHES.items():
        (tmp_path / "clips" / label).mkdir(parents=True)
        soundfile.write(tmp_path / f"clips/{label}/1.wav", np.pad(tone(hertz, 0.5), RATE), RATE)
    return tmp_path / "clips"


@pytest.fixture
def mix(kcat, clips, tmp_path):
    """The first mixture's samples, and its events as (label, slice)."""

    def run(*options, source=clips):
        out = tmp_path / "out"
        kcat("mix", source, out, "--count", 1, "--seconds", 12, "--rate", RATE, *options)
        spans = [s for s in read_source(out).spans if s.name == "mix1.wav" and s.label]
        events = [(s.label, slice(round(s.onset * RATE), round(s.offset * RATE))) for s in spans]
        return soundfile.read(out / "mix1.wav")[0], events

    return run


def sounding(samples, events):
    count = np.zeros(len(samples), int)
    for _, where in events:
        count[where] += 1
    return count


def test_labels_and_levels_are_exact(mix):
    samples, events = mix("--overlap", 1, "--gap", 0.5, "--level", -20, "--spread", 0, "--snr", 40)
    assert len(samples) == 12 * RATE
    assert {label for label, _ in events} == set(PITCHES)
    for label, where in events:
        assert pitch(samples[where]) == PITCHES[label]
        assert len(samples[where]) / RATE == pytest.approx(0.5, abs=0.15)
        assert decibels(samples[where]) == pytest.approx(-20, abs=0.1)
    rest = samples[sounding(samples, events) == 0]
    assert decibels(rest) == pytest.approx(-60, abs=0.5)
    assert np.abs(rest).max() < 0.006


@pytest.mark.parametrize(("overlap", "most"), [(1, 1), (2, 2), (9, 3)])
def test_overlap_is_bounded_and_nothing_clips(mix, overlap, most):
    samples, events = mix("--overlap", overlap, "--gap", 0, "--level", 0)
    assert sounding(samples, events).max() == most
    for label in PITCHES:
        assert sounding(samples, [event for event in events if event[0] == label]).max() == 1
    assert np.abs(samples).max() == pytest.approx(0.98, abs=0.001)


def test_the_background_is_the_option_or_else_the_others(mix, clips, tmp_path):
    (clips / "others").mkdir()
    soundfile.write(clips / "others/1.wav", tone(100, 2), RATE)
    soundfile.write(tmp_path / "hum.wav", tone(200, 20), RATE)
    samples, events = mix("--gap", 1000)
    assert (pitch(samples), events) == (100, [])
    assert decibels(samples) == pytest.approx(-46, abs=0.5)
    assert pitch(mix("--gap", 1000, "--background", tmp_path / "hum.wav")[0]) == 200


def test_a_room_adds_an_echo_but_no_delay(mix, tmp_path):
    response = np.zeros(RATE)
    response[[1000, 7000]] = 0.8, 0.4
    soundfile.write(tmp_path / "room.wav", response, RATE)
    samples, events = mix(
        "--overlap", 1, "--gap", 4, "--snr", 120, "--rooms", tmp_path / "room.wav"
    )
    direct = events[0][1]
    assert np.abs(samples[: direct.start]).max() < 1e-4
    assert decibels(samples[direct]) > -33
    assert samples[6000:][direct] == pytest.approx(samples[direct] / 2, abs=1e-3)


def test_timed_spans_are_used_whole_unless_they_overlap(mix, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.r_[tone(100, 1), tone(500, 0.25), tone(900, 1)], RATE)
    rows = "1\t1.25\ta", "1.25\t2.25\tb", "2\t2.1\tc"
    table = tmp_path / "events.tsv"
    table.write_text("filename\tonset\toffset\tlabel\n" + "".join(f"long.wav\t{r}\n" for r in rows))
    samples, events = mix(source=table)
    found = {(label, len(samples[where]), pitch(samples[where])) for label, where in events}
    assert found == {("a", 2000, 500)}
    assert pitch(samples[: events[0][1].start]) == pytest.approx(100, abs=1)


def test_the_seed_alone_decides_and_old_mixtures_go(mix, tmp_path):
    samples, events = mix("--count", 3, "--jobs", 2)
    assert mix("--seed", 1)[1] != events
    again, same = mix()
    assert np.array_equal(again, samples) and same == events
    assert {p.name for p in (tmp_path / "out").iterdir()} == {
        ".receipt",
        "SIMULATED.md",
        "events.tsv",
        "mix1.wav",
    }


def test_a_silent_clip_gets_no_label(mix, clips):
    soundfile.write(clips / "low/1.wav", np.zeros(RATE), RATE)
    assert {label for label, _ in mix("--gap", 0)[1]} == {"mid", "high"}


def test_memory_does_not_grow_with_length(kcat, clips, tmp_path):
    peaks = []
    for seconds in (1, 120, 720, 720):  # twice, as one run may see a table of Python's own grow
        tracemalloc.start()
        options = "--count", 1, "--rate", RATE, "--gap", 20, "--seconds", seconds
        kcat("mix", clips, tmp_path / "out", *options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks[2:]) < 1.3 * peaks[1]


def test_inputs_are_never_overwritten(kcat, mix, clips, tmp_path):
    mix()
    out = tmp_path / "out"
    assert "input" in kcat("mix", clips, out, "--background", out / "mix1.wav", fails=True).stderr
    assert "inside the source" in kcat("mix", clips, clips / "mixes", fails=True).stderr
