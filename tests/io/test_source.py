import os

import numpy as np
import pytest
import toy

from kcat.core.corpus import Corpus, Span
from kcat.core.errors import KcatError
from kcat.core.frontend import FrontEnd
from kcat.io.archive import write_archive
from kcat.io.source import files_of, read_source

TABLE = "filename\tlabel\naudio/a.wav\tdog\n"


@pytest.fixture
def tree(tmp_path):
    def tree(*empty, **texts):
        for name, text in (dict.fromkeys(empty, "") | texts).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        return tmp_path

    return tree


def labels(*paths):
    return [(span.name, span.label) for span in read_source(*paths).spans]


def test_class_folders_with_strays_and_folders_inside(tree, warnings):
    strays = ".DS_Store", "dog/._1.wav", "dog/Thumbs.db", "__MACOSX/dog/1.wav", ".git/x.wav"
    folder = tree(
        *strays, "dog/1.wav", "dog/big/2.WAV", "猫 é/1.wav", **{"README.txt": 'Audio\n"Dogs" bark'}
    )
    assert labels(folder) == [
        ("dog/1.wav", "dog"),
        ("dog/big/2.WAV", "dog"),
        ("猫 é/1.wav", "猫 é"),
    ]
    assert not warnings


def test_links_are_followed_but_not_in_circles(tree):
    top = tree("set/dog/1.wav", "store/cats/2.wav", "store/3.wav")
    links = {"cat": "../store/cats", "dog/3.wav": "../../store/3.wav", "dog/self": "self"}
    for link, target in (links | {"dog/up": "..", "dog/out": "../..", "dog/here": "."}).items():
        (top / "set" / link).symlink_to(target)
    assert labels(top / "set") == [("cat/2.wav", "cat"), ("dog/1.wav", "dog"), ("dog/3.wav", "dog")]


def test_a_folder_with_one_label_table_means_that_table(tree, warnings):
    files = {"train.TSV": TABLE, "dict.tsv": "variant\tlabel\nx\ty\n", "~$train.csv": TABLE}
    folder = tree("audio/a.wav", "audio/b.wav", **files)
    assert labels(folder) == [("audio/a.wav", "dog")]
    assert "not listed, and so not used: audio/b.wav" in "".join(warnings)
    names = "train.TSV", "audio/a.wav", "audio/b.wav", "dict.tsv"
    assert files_of(folder) == [folder / name for name in names]
    with pytest.raises(KcatError, match=r"several label tables; which .*test.tsv, .*train.TSV"):
        read_source(tree(**{"test.tsv": TABLE}))


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("labels.csv", "clip,sound\na,dog\n", "no column is called 'filename'"),
        ("list.csv", "filename\naudio/a.wav\n", "has no column 'label'"),
        ("dict.csv", "variant,label\nx,y\n", "not read as labels"),
        ("audio/b.xyz", "no sound", "neither as audio nor as labels: audio/b.xyz"),
        ("cat/README.md", "", "no audio, and so no class, in cat"),
        ("old/labels.csv", TABLE, "is in a subfolder"),
        ("audio/a.txt", "a dog barks", "not read as labels"),
        ("audio/b.txt", "0\t1\tdog", "no audio of the same name beside audio/b.txt"),
    ],
)
def test_what_may_have_been_meant_as_labels_is_named(tree, warnings, name, text, warning):
    assert labels(tree("audio/a.wav", **{name: text})) == [("audio/a.wav", "audio")]
    assert warning in "".join(warnings)


@pytest.mark.parametrize("name", ["a.1.txt", "a.1.TXT", "a.1.FLAC.txt", "a.1.audacity.txt"])
def test_a_track_and_its_audio_find_each_other(tree, name):
    folder = tree("a.1.FLAC", **{name: "1\t2\tdog\n"})
    for source in folder, folder / name, folder / "a.1.FLAC":
        corpus = read_source(source)
        [span] = corpus.spans
        assert (span.path, span.times, span.label) == (folder / "a.1.FLAC", (1, 2), "dog")
        assert corpus.timed and set(files_of(source)) == {folder / name, folder / "a.1.FLAC"}


def test_a_track_in_a_class_folder_leaves_the_other_clips_in_that_class(tree):
    folder = tree("dog/a.wav", "dog/b.wav", "cat/c.wav", **{"dog/a.txt": "1\t2\tDog\n"})
    assert labels(folder) == [("cat/c.wav", "cat"), ("dog/a.wav", "dog"), ("dog/b.wav", "dog")]


def test_a_folder_whose_tracks_name_other_classes_needs_one_for_each_recording(tree):
    folder = tree("day/a.wav", "day/b.wav", **{"day/a.txt": "1\t2\tdog\n"})
    with pytest.raises(KcatError, match=r"day/b.wav could be of the class 'day', or hold no ev"):
        read_source(folder)
    assert labels(tree("day/b.txt")) == [("day/a.wav", "dog"), ("day/b.wav", None)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.tsv": TABLE, "cat/b.wav": ""}, "does not list cat/b.wav"),
        ({"t.csv": "file,label\naudio/a.wav,Audio", "audio/b.wav": ""}, "not list audio/b.wav"),
        ({"t.tsv": TABLE, "b.wav": "", "b.txt": "0\t1\tcat"}, "does not list b.wav"),
        ({"t.tsv": TABLE, "audio/a.txt": "0\t1\tcat"}, "label audio/a.wav differently"),
        ({"audio/t.csv": "file,label\na.wav,dog"}, "could also be of the class 'audio'"),
        ({"t.csv": "filename,noise\naudio/a.wav,dog"}, "labels could be under 'noise'"),
        ({"t.csv": "clip,label\naudio/a.wav,dog"}, "recordings could be under 'clip'"),
        ({"t.csv": "id,start,end,label\na,0,1,x\nb,0,1,y"}, "recordings could be under 'id'"),
        ({"audio/a.csv": "start,end,bird\n0,1,wren"}, "labels could be under 'bird'"),
    ],
)
def test_a_folder_with_two_readings_is_refused(tree, files, message):
    with pytest.raises(KcatError, match=message):
        read_source(tree("audio/a.wav", **files))


@pytest.mark.parametrize(
    "files",
    [
        {"credits.csv": "filename,author\ndog/a.wav,Ann"},
        {"db/train.tsv": "filename,label\n../dog/a.wav,animal"},
        {"t.csv": "file,label\ndog/a.wav,dog\ncat/b.wav,cat", "dog/a.txt": "0\t1\tdog"},
    ],
)
def test_files_that_leave_no_doubt_are_not_refused(tree, files):
    folder = tree("dog/a.wav", "cat/b.wav", **files)
    assert labels(folder) == [("cat/b.wav", "cat"), ("dog/a.wav", "dog")]


@pytest.mark.parametrize("other", ["1", "", "0.5"])
def test_an_annotators_confidences_do_not_make_a_table_results(tree, other):
    table = f"filename,label,confidence\na.wav,dog,0.667\nb.wav,cat,{other}\n"
    assert labels(tree("a.wav", "b.wav", **{"t.csv": table})) == [
        ("a.wav", "dog"),
        ("b.wav", "cat"),
    ]


def test_audio_with_an_unknown_ending_is_used_but_for_backups(tmp_path, warnings):
    for name in "dog/a.wav", "dog/a.wav.bak", "cat/b.rec", "cat/voice memo":
        toy.write(tmp_path / name, toy.clip("hum", 0), format="WAV")
    assert [name for name, _ in labels(tmp_path)] == ["cat/b.rec", "cat/voice memo", "dog/a.wav"]
    assert "neither as audio nor as labels: dog/a.wav.bak" in "".join(warnings)


@pytest.mark.parametrize(
    ("other", "message"), [("a.mp3", "could belong to a.mp3, a.wav"), ("a.lab", "both label a.wav")]
)
def test_an_ambiguous_pairing_is_refused(tree, other, message):
    with pytest.raises(KcatError, match=message):
        read_source(tree("a.wav", "a.txt", other))


def test_one_name_in_two_sources_stays_two_recordings(tree, monkeypatch):
    monkeypatch.chdir(top := tree("x/1.wav", "x/2.wav", "y/1.wav"))
    names = [name for name, _ in labels(top / "x", top / "y", top / "y")]
    assert names == ["2.wav", "x/1.wav", "y/1.wav"]


def test_nothing_to_read_is_an_error(tree):
    with pytest.raises(KcatError, match="holds no audio files and no labels"):
        read_source(folder := tree("notes.md"))
    with pytest.raises(KcatError, match="no such file or folder"):
        read_source(folder / "absent")


def test_an_archive_is_known_by_its_content(tmp_path):
    corpus = Corpus((Span("a.wav", tmp_path / "a.wav", "dog"),))
    frames = [np.zeros((1, 2), np.float32)]
    options = {"lengths": [1], "durations": [0.01], "dimension": 2, "frames": frames}
    write_archive(tmp_path / "feats", FrontEnd("mfcc"), corpus, skipped={}, **options)
    assert read_source(tmp_path / "feats").spans == corpus.spans


def test_a_table_can_come_through_a_pipe(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, TABLE.encode())
    os.close(writing)
    pipe = tmp_path / f"/dev/fd/{reading}"
    assert files_of(pipe) == [pipe]
    assert labels(pipe) == [("audio/a.wav", "dog")]
    os.close(reading)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_spreadsheets_text_in_another_encoding_is_named(tree, warnings, encoding):
    folder = tree("audio/a.wav")
    (folder / "labels.txt").write_text(TABLE.replace("dog", "Tür"), encoding)
    (folder / "notes.txt").write_text("Die Tür\n", encoding)
    read_source(folder)
    [warning] = warnings
    assert "labels.txt" in warning and warning.endswith("as 'CSV UTF-8')")


def test_what_programs_leave_in_a_source_gets_no_warning(tree, warnings):
    left = "dog/1.wav.asd", "dog/1.pkf", "__pycache__/x.pyc", "db/.receipt"
    assert labels(tree("dog/1.wav", *left, **{"db/train.tsv": TABLE})) == [("dog/1.wav", "dog")]
    assert not warnings


def test_the_parts_of_a_split_are_no_classes(tree):
    folder = tree("train/dog/1.wav", "Test/dog/2.wav")
    with pytest.raises(KcatError, match="Test, train could be classes, or the parts of a split"):
        read_source(folder)
    assert labels(folder / "train") == [("dog/1.wav", "dog")]
    assert read_source(tree("bus/3.wav")).labels == ("Test", "bus", "train")


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("dog/1.wav\tby Ann\ncat/2.wav\tby Bob\n", True),
        ("dog/1.wav\tdog\ncat/2.wav\tcat\n", False),
        ("file\tlabel\ndog/1.wav\tbark\ncat/2.wav\tpurr\n", False),
    ],
)
def test_a_list_with_no_header_does_not_relabel_classes_in_silence(tree, warnings, text, warned):
    read_source(tree("dog/1.wav", "cat/2.wav", **{"list.txt": text}))
    assert ["in place of the folders cat, dog" in line for line in warnings] == [True] * warned


@pytest.mark.parametrize(
    ("name", "heading", "cell"), [("{}.tsv", "filename\t", "a.wav\t"), ("a.{}", "", "")]
)
def test_one_folder_can_hold_a_reference_and_its_results(tree, warnings, name, heading, cell):
    header, row = f"{heading}onset\toffset\tlabel", f"{cell}0\t1"
    files = {
        name.format("txt"): f"{header}\n{row}\tdog\n",
        name.format("wav.tsv"): f"{header}\tconfidence\n{row}\tcat\t0.500\n",
    }
    folder = tree("a.wav", **files)
    assert read_source(folder, purpose="results").labels == ("cat",)
    assert not warnings
    assert read_source(folder).labels == ("dog",)
