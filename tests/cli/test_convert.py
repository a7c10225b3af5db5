import numpy as np
import pytest

from kcat.io.audio import write_audio
from kcat.io.source import read_source


@pytest.fixture
def sounds(tmp_path):
    for name in "dog/a.wav", "cat/b.wav":
        write_audio(tmp_path / "sounds" / name, [np.zeros(12_000, np.float32)], 8000)
    return tmp_path / "sounds"


def test_a_new_table_leads_to_the_audio(kcat, sounds, tmp_path):
    assert kcat("convert", sounds).stdout == "filename\tlabel\ncat/b.wav\tcat\ndog/a.wav\tdog\n"
    kcat("convert", sounds, "-o", table := tmp_path / "lists" / "all.csv")
    assert table.read_text().splitlines()[1] == "../sounds/cat/b.wav,cat"


def test_a_clips_label_covers_it_in_a_track(kcat, sounds, tmp_path):
    kcat("convert", sounds, "--format", "audacity", "-o", tmp_path / "tracks")
    assert (tmp_path / "tracks/dog/a.wav.txt").read_text() == "0.000\t1.500\tdog\n"


def test_a_textgrid_is_as_long_as_its_audio(kcat, sounds, tmp_path):
    (sounds / "dog/a.txt").write_text("0.5\t1\tbark\n")
    kcat("convert", sounds / "dog/a.wav", "-o", grid := tmp_path / "a.TextGrid")
    assert grid.read_text().splitlines()[3:5] == ["xmin = 0", "xmax = 1.500"]


@pytest.mark.parametrize("output", [".", "dog/a.wav.txt", "dog/a.wav"])
def test_no_input_is_overwritten(kcat, sounds, output):
    (track := sounds / "dog/a.wav.txt").write_text("0.5 1 bark\n")
    result = kcat("convert", sounds, "--format", "audacity", "-o", sounds / output, fails=True)
    assert "overwritten" in result.stderr and track.read_text() == "0.5 1 bark\n"


@pytest.mark.parametrize("format", ["csv", "jsonl", "audacity", "raven", "textgrid"])
def test_real_overlapping_events_round_trip(kcat, data, tmp_path, format):
    source = data / "sed-eval/street_fold1_reference.txt"
    kcat("convert", source, "--format", format, "-o", tmp_path / "out")
    before, after = (
        [(span.name.rpartition("/")[2], span.times, span.label) for span in read_source(path).spans]
        for path in (source, tmp_path / "out")
    )
    assert before == after


def test_a_dash_is_standard_output_and_a_slash_a_folder(kcat, sounds, monkeypatch):
    monkeypatch.chdir(sounds / "dog")
    assert kcat("convert", sounds, "-o", "-").stdout == kcat("convert", sounds).stdout
    kcat("convert", "a.wav", "--format", "audacity", "-o", "tracks/")
    assert (sounds / "dog/tracks/a.wav.txt").is_file()


def test_a_named_file_is_audio_whatever_its_ending(sounds):
    path = (sounds / "dog/a.wav").rename(sounds / "voice memo")
    assert [span.path for span in read_source(path).spans] == [path]


@pytest.mark.parametrize("header", ["File,From,To,Sound", "fname,tmin,tmax,labels"])
def test_times_under_everyday_headings_are_not_dropped(kcat, tmp_path, header):
    (table := tmp_path / "t.csv").write_text(f"{header}\na.wav,1,2,bark\n")
    assert kcat("convert", table).stdout.splitlines()[1] == "a.wav\t1.000\t2.000\tbark"


def test_times_under_unknown_headings_are_refused(kcat, tmp_path):
    (table := tmp_path / "t.csv").write_text("file,von,bis,label\na.wav,1,2,dog\na.wav,3,4,dog\n")
    assert "differ in 'von', 'bis'" in kcat("convert", table, fails=True).stderr


def test_two_labels_with_what_may_be_times_get_a_warning(kcat, tmp_path):
    (table := tmp_path / "t.csv").write_text("file,at,label\na.wav,1,dog\na.wav,3,cat\n")
    assert "t.csv:3: a second label for all of a.wav" in kcat("convert", table).stderr
