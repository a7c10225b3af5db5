import tracemalloc

import numpy as np
import pytest

from kcat.core.errors import KcatError
from kcat.segment.segmenter import Segmenter

METHODS = ["energy", "kl", "bic"]
SILENCE = np.log(1e-16)


def scene(length, sounds, seed=0):
    """Synthetic log-mel frames: steady noise, and sounds 20 dB above it."""
    frames = np.random.default_rng(seed).normal(-12, 0.2, (length, 20))
    for start, stop in sounds:
        frames[start:stop] += np.log(100) + np.linspace(-1, 1, 20)
    return frames.astype(np.float32)


def segments(frames, method="energy", **options):
    return list(Segmenter(method, **options).segments([frames], 0.01))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [8, 500])
def test_notes_and_appliances_need_no_option(method, length):
    sounds = [(at * length + 3, (at + 1) * length + 3) for at in range(1, 29, 2)]
    found = segments(scene(30 * length, sounds), method)
    assert (found if method == "energy" else found[1::2]) == sounds


@pytest.mark.parametrize("method", METHODS)
def test_neither_gain_nor_blocks_change_the_segments(method):
    rng = np.random.default_rng(1)
    frames = scene(20_000, np.sort(rng.choice(20_000, 80, replace=False)).reshape(-1, 2))
    blocks = np.split(frames - 7, np.sort(rng.choice(20_000, 50)))
    found = segments(frames, method)
    assert len(found) > 20
    assert list(Segmenter(method).segments(blocks, 0.01)) == found


@pytest.mark.parametrize("method", METHODS)
def test_digital_silence_is_in_no_segment(method):
    frames = scene(2000, [(300, 800), (820, 1320)])
    frames[:300] = frames[800:820] = frames[1320:] = SILENCE
    assert segments(frames, method) == [(300, 800), (820, 1320)]
    assert segments(frames[:300], method) == []


def test_padding_does_not_make_the_background_a_sound():
    frames = scene(3000, [(1200, 1500)])
    frames[:1000] = frames[2000:] = SILENCE
    assert segments(frames) == [(1200, 1500)]


@pytest.mark.parametrize("length", [1, 5, 6000, 12_000])
def test_steady_noise_has_no_sound_and_no_border(length):
    frames = scene(length, [])
    assert segments(frames) == []
    assert segments(frames, "kl") == segments(frames, "bic") == [(0, length)]


@pytest.mark.parametrize("method", ["kl", "bic"])
def test_a_change_of_colour_at_one_level_is_a_border(method):
    frames = scene(1000, [])
    frames[:437] += np.linspace(-2, 2, 20, dtype=np.float32)
    frames[437:] -= np.linspace(-2, 2, 20, dtype=np.float32)
    assert segments(frames, method) == [(0, 437), (437, 1000)]


def test_short_pauses_are_bridged_and_a_knock_among_appliances_is_kept():
    sounds = [(100, 600), (630, 900), (1300, 1305)]
    frames = scene(2000, sounds)
    assert segments(frames) == [(100, 900), (1300, 1305)]
    assert segments(frames, min_gap=0.3) == segments(frames, scale=0.1) == sounds
    assert segments(frames, min_duration=0.06) == [(100, 900)]
    assert segments(frames, threshold=30) == []


def test_a_deep_dip_parts_fast_notes():
    frames = scene(100, [(20, 40)])
    frames[20:40] += 2
    frames[30] -= 5
    assert segments(frames) == [(20, 30), (31, 40)]


def test_memory_does_not_grow_with_the_recording():
    minute = scene(6000, [(1000, 1500)])

    def peak(minutes):
        tracemalloc.start()
        assert sum(1 for _ in Segmenter().segments([minute] * minutes, 0.01)) == minutes
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30) < 1.1 * peak(5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "enrgy"}, "did you mean 'energy'"),
        ({"scale": float("nan")}, "--scale is nan"),
        ({"threshold": -1}, "--threshold is -1"),
        ({"method": "bic", "min_gap": 1}, "--min-gap is for --method energy"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(KcatError, match=message):
        Segmenter(**options)
