"""Files of every format version must stay readable. Those in `formats/` are of three toy clips."""

from pathlib import Path

import pytest
import toy

import kcat as api
from kcat.io.hdf5 import FORMAT_VERSION

FORMATS = Path(__file__).with_name("formats")
SINCE = {"hmm": 1, "knn": 1, "perclass": 2}


@pytest.mark.parametrize(
    ("kind", "version"), [(k, v) for k in SINCE for v in range(SINCE[k], FORMAT_VERSION + 1)]
)
def test_an_old_model_decodes_an_old_archive_and_new_audio(kcat, tmp_path, kind, version):
    for source in FORMATS / f"features-{version}.h5", toy.write_clips(tmp_path, [0]):
        found = kcat("decode", FORMATS / f"{kind}-{version}.h5", source).stdout
        assert toy.labels(found) == [*toy.CLASSES]


@pytest.mark.parametrize("version", [1])
def test_an_old_texture_model_still_means_the_same(version):
    """Its weights fit the features of its day, so a change to those needs a new version too."""
    model = api.load(FORMATS / f"texture-{version}.h5")
    labels, confidences = zip(*model.classify(toy.clip("hum", 5), toy.RATE), strict=True)
    assert labels == ("hum", "beep", "hiss")
    assert confidences == pytest.approx([1, 2.35e-5, 1.13e-5], rel=0.02)
    events = model.detect(toy.recording([(1, 1.6, "beep"), (3, 3.6, "hum")], 5, 0), toy.RATE)
    assert [event.label for event in events] == ["beep", "hum"]
    found = [value for e in events for value in (e.onset, e.offset, e.confidence)]
    assert found == pytest.approx([0.96, 1.64, 0.9868, 2.96, 3.64, 0.9775], abs=1e-3)
