import numpy as np
import pytest
import toy

from kcat.core.stream import through
from kcat.data.lanes import frames_in_lanes
from kcat.features import catalogue


@pytest.mark.parametrize(("lanes", "pieces"), [(1, 3), (2, 40), (2, 41), (3, 1), (9, 14)])
def test_any_number_of_lanes_gives_the_very_same_blocks(lanes, pieces):
    front_end, rng = catalogue.front_end("base+flux", rate=8000), np.random.default_rng(0)
    blocks = toy.cut(rng.standard_normal(400_000, np.float32), rng, pieces)
    alone = through(catalogue.stream(front_end), blocks)
    shared = frames_in_lanes(lambda: iter(blocks), front_end, lanes)
    assert [block.tobytes() for block in shared] == [block.tobytes() for block in alone]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_long_file_has_the_same_features_and_one_warning(kcat, tmp_path, monkeypatch, method):
    monkeypatch.setenv("KCAT_START_METHOD", method)
    noise = toy.recording([], 310, seed=0)
    toy.write(audio := tmp_path / "long.wav", np.column_stack([noise, -0.9 * noise]))
    for jobs in 1, 2:
        done = kcat("extract-feats", audio, tmp_path / f"{jobs}.h5", "--rate", 8000, "-j", jobs)
        assert done.stderr.count("opposite phase") == 1
    assert (tmp_path / "1.h5").read_bytes() == (tmp_path / "2.h5").read_bytes()
