import shutil

import h5py
import numpy as np
import pytest
import toy

from kcat.core.errors import KcatError
from kcat.core.stream import whole
from kcat.features import catalogue
from kcat.io.archive import Archive, write_archive
from kcat.io.audio import read_audio
from kcat.io.source import read_source


def test_an_archive_holds_the_frames_and_rows_of_its_source(toy_archive, toy_clips):
    archive, source = Archive(toy_archive), read_source(toy_clips)
    assert [(s.name, s.path, s.label) for s in archive.corpus.spans] == [
        (s.name, s.path, s.label) for s in source.spans
    ]
    for recording in source.recordings:
        frames = whole(catalogue.stream(archive.front_end), read_audio(recording.path, rate=8000))
        np.testing.assert_array_equal(archive.read(archive.find(recording)), frames)


def test_another_tool_may_read_and_repack_an_archive(toy_archive, tmp_path):
    with h5py.File(shutil.copy(toy_archive, tmp_path / "f.h5"), "r+") as file:
        frames, offsets = file.pop("frames")[()], file["offsets"][()]
        file.create_dataset("frames", data=frames, compression="gzip")
    for path in toy_archive, tmp_path / "f.h5":
        np.testing.assert_array_equal(Archive(path).read(3, 5), frames[offsets[3] + 5 : offsets[4]])


def test_an_archive_needs_no_audio_and_may_move(kcat, toy_clips, toy_model, tmp_path):
    clips = shutil.copytree(toy_clips, tmp_path / "clips")
    kcat("extract-feats", clips, tmp_path / "f.h5", "--rate", toy.RATE)
    shutil.rmtree(clips)
    clips.mkdir()
    moved = (tmp_path / "f.h5").rename(clips / "f.h5")
    table = toy.write_table(tmp_path / "t.tsv", "filename label", [("x/hum/hum1.wav", "hum")])
    assert toy.labels(kcat("decode", toy_model(), moved, "--labels", table).stdout) == ["hum"]


def test_one_file_name_in_several_folders_is_several_recordings(kcat, toy_model, tmp_path):
    for label in toy.CLASSES:
        toy.write(tmp_path / "c" / label / "a.wav", toy.clip(label, 9))
    kcat("extract-feats", tmp_path / "c", tmp_path / "f.h5", "--rate", toy.RATE)
    assert toy.labels(kcat("decode", toy_model(), tmp_path / "f.h5").stdout) == [*toy.CLASSES]


def test_an_archive_that_was_replaced_is_not_read(kcat, toy_clips, toy_tests, tmp_path):
    kcat("extract-feats", toy_tests, (path := tmp_path / "a.h5"), "--rate", toy.RATE)
    archive = Archive(path)
    kcat("extract-feats", toy_clips, path, "--rate", toy.RATE)
    with pytest.raises(KcatError, match="replaced"):
        archive.read(0)


def test_any_part_is_read_and_damage_elsewhere_does_not_stop_it(toy_archive, toy_tests, tmp_path):
    rng, lengths = np.random.default_rng(0), [1, 63, 64, 0, 300, 5]
    frames, starts = rng.random((sum(lengths), 3), np.float32), np.cumsum([0, *lengths])
    write_archive(
        path := tmp_path / "f.h5",
        Archive(toy_archive).front_end,
        read_source(toy_tests),
        lengths=lengths,
        durations=[1.0] * 6,
        dimension=3,
        frames=toy.cut(frames, rng, 30),
        skipped={},
    )
    archive = Archive(path)
    for index in 0, 1, 2, 4, 5:
        rows = frames[starts[index] : starts[index + 1]]
        for start, stop in (0, None), *np.sort(rng.integers(0, len(rows) + 1, (10, 2))):
            np.testing.assert_array_equal(archive.read(index, start, stop), rows[start:stop])

    path.write_bytes(path.read_bytes().replace(frames[300].tobytes(), bytes(12)))
    np.testing.assert_array_equal(Archive(path).read(4, 0, 100), frames[128:228])
    with pytest.raises(KcatError, match=r"damaged.*hum/hum100\.wav"):
        Archive(path).read(4, 100, 200)
