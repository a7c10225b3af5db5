"""Files of every format version must stay readable. Those in `formats/` are of three toy clips."""

import pickle
import random
from pathlib import Path

import h5py
import pytest
import toy

import kcat as api
from kcat.io.archive import Archive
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


def test_a_texture_model_of_format_1_still_means_the_same():
    """Its weights fit the features of its day, so a change to those needs a new version too."""
    model = api.load(FORMATS / "texture-1.h5")
    labels, confidences = zip(*model.classify(toy.clip("hum", 5), toy.RATE), strict=True)
    assert labels == ("hum", "beep", "hiss")
    assert confidences == pytest.approx([1, 2.35e-5, 1.13e-5], rel=0.02)
    events = model.detect(toy.recording([(1, 1.6, "beep"), (3, 3.6, "hum")], 5, 0), toy.RATE)
    assert [event.label for event in events] == ["beep", "hum"]
    found = [value for e in events for value in (e.onset, e.offset, e.confidence)]
    assert found == pytest.approx([0.96, 1.64, 0.9868, 2.96, 3.64, 0.9775], abs=1e-3)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_texture_model_with_a_verifier_still_means_the_same(version):
    """`formats/make_texture.py` wrote it. The doubt shows a change where a confidence is near 1."""
    model = api.load(FORMATS / f"texture-{version}.h5")
    ranking = dict(model.classify(toy.clip("hum", 5), toy.RATE))
    assert ranking == pytest.approx({"hum": 0.9574, "hiss": 0.0218, "beep": 0.0208}, rel=0.02)
    expected = [(1, 1.6, "beep"), (3, 3.6, "hum")]
    events = model.detect(toy.recording(expected, 5, 0), toy.RATE, sensitivity=0.8)
    toy.assert_near([(e.onset, e.offset, e.label) for e in events], expected)
    doubts = [1 - event.confidence for event in events]
    assert doubts == pytest.approx([3.1e-05, 0.56], rel=0.1)


def read_archive(path):
    archive = Archive(path)
    return archive.front_end, archive.corpus.spans, list(map(archive.read, range(len(archive.ids))))


@pytest.mark.parametrize("kind", ["model", "archive"])
def test_a_flipped_bit_is_refused_or_changes_nothing(kcat, toy_model, tmp_path, kind):
    path, read = tmp_path / "file.h5", read_archive
    if kind == "model":
        path.write_bytes(toy_model().read_bytes())
        read = lambda path: api.load(path).model  # noqa: E731
    else:
        kcat("extract-feats", toy.write(tmp_path / "hum.wav", toy.clip("hum", 0, 0.4)), path)
    whole, expected, rng = path.read_bytes(), pickle.dumps(read(path)), random.Random(0)
    for at in rng.sample(range(len(whole)), 100):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        try:
            assert pickle.dumps(read(path)) == expected, at
        except api.KcatError as error:
            assert str(error).startswith(f"{path}: ")


def test_a_class_name_has_a_checksum_too(toy_model, tmp_path):
    model = api.load(toy_model())
    model.save(path := tmp_path / "model.h5")
    with h5py.File(path) as file:
        chunk = file["dictionary/labels"].id.get_chunk_info(0)
    damaged = bytearray(path.read_bytes())
    damaged[chunk.byte_offset + chunk.size // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(api.KcatError, match="damaged"):
        api.load(path)
