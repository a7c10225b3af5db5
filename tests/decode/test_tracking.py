"""A walk through synthetic places that no model has heard, with stray sounds in each."""

import numpy as np
import pytest
import soundfile
import toy

RATE, SECONDS = 8000, 20
PLACES = ["road", "car", "restaurant"]


@pytest.fixture(scope="module")
def folder(kcat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    sizes = "--classes", 5, "--recordings", 25, "--seconds", SECONDS, "--rate", RATE
    kcat("synth", "scenes", folder, *sizes)
    files = {(p, n): folder / f"audio/{p}-{n:03}.wav" for p in PLACES for n in range(1, 6)}
    rows = [(file, place) for (place, take), file in files.items() if take < 5]
    toy.write_table(folder / "train.tsv", "filename label", rows)

    takes = [soundfile.read(files[place, 5])[0] for place in PLACES]
    slam = np.random.default_rng(0).uniform(-0.7, 0.7, RATE // 4) * np.geomspace(1, 0.1, RATE // 4)
    horn = 0.7 * np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE)
    for at, take in enumerate(takes):
        take[5 * RATE :][: len(slam)] += slam
        take[10 * RATE :][: len(horn)] += horn
        take[15 * RATE :][:RATE] = soundfile.read(files[PLACES[at - 1], 1], RATE)[0]
    soundfile.write(folder / "walk.wav", np.concatenate(takes), RATE)
    return folder


@pytest.mark.parametrize("system", ["knn-bands", "gmm-mfcc", "texture"])
def test_no_slam_or_horn_or_second_of_another_place_changes_the_scene(kcat, folder, system):
    model, walk = folder / f"{system}.h5", folder / "walk.wav"
    kcat("train", folder / "train.tsv", model, "--system", system, "--scenes", "--rate", RATE)
    timeline = toy.events(kcat("decode", model, walk, "--continuous").stdout)
    truth = [(at * SECONDS, (at + 1) * SECONDS, place) for at, place in enumerate(PLACES)]
    toy.assert_near(timeline, truth, within=2)
    assert [event[0] for event in timeline[1:]] == [event[1] for event in timeline[:-1]]
    assert toy.events(kcat("listen", model, "-", input=walk.read_bytes()).stdout) == timeline
