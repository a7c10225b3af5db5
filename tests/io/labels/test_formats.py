"""The label files of other tools."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core.errors import KcatError
from kcat.io.audio import write_audio
from kcat.io.source import files_of, read_source

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)"
TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n2\n'
    '"IntervalTier"\n"a"\n0\n3\n3\n0\n1\n""\n1\n2\n"purée"\n2\n3\n""\n'
    '"TextTier"\n"b"\n0\n3\n1\n2.5\n"click"\n'
)
SAMPLES = {
    "frequencies.txt": (
        "0,5\t1,5\tdog bark\n\\\t100,0\t900,0\n2,000000\t2,000000\tclick\n",
        [("frequencies.wav", (0.5, 1.5), "dog bark"), ("frequencies.wav", (2, 2), "click")],
    ),
    "spaces.lab": ("0 1.5 dog bark\n", [("spaces.wav", (0, 1.5), "dog bark")]),
    "keywords.txt": ("0\t1\tfile\n", [("keywords.wav", (0, 1), "file")]),
    "empty.txt": ("", [("empty.wav", None, None)]),
    "track.csv": ("Start,End,Label\n1,2,dog\n", [("track.wav", (1, 2), "dog")]),
    "views.Table.1.selections.txt": (
        f"{RAVEN}\tBird\n1\tWaveform 1\t1\t1\t2\t0\t\n1\tSpectrogram 1\t1\t1\t2\t0\twren\n",
        [("views.wav", (1, 2), "wren")],
    ),
    "sequence.txt": (
        f"{RAVEN}\tBegin Path\tFile Offset (s)\tNotes\tSpecies\n"
        "1\tSpectrogram 1\t1\t1\t2\t0\tC:\\night\\a.wav\t1\tfaint\twren\n"
        "2\tSpectrogram 1\t1\t64.5\t65.1\t0\tC:\\night\\b.wav\t4.5\t\towl\n",
        [("a.wav", (1, 2), "wren"), ("b.wav", (4.5, 5.1), "owl")],
    ),
    "joined.txt": (
        "".join(
            f"{RAVEN}\tBegin Path\tFile Offset (s)\tSpecies\n1\tx\t1\t0\t3\t0\t{path}\t0\t{bird}\n"
            for path, bird in [("a.wav", "owl"), ("D:\\x\\b.wav", "owl"), ("D:\\y\\b.wav", "wren")]
        ),
        [("a.wav", (0, 3), "owl"), ("x/b.wav", (0, 3), "owl"), ("y/b.wav", (0, 3), "wren")],
    ),
    "channels.txt": (
        f"{RAVEN}\tSpecies\n1\tx\t1\t1\t2\t0\twren\n1\tx\t2\t1\t2\t0\towl\n",
        [("channels.wav", (1, 2), "owl"), ("channels.wav", (1, 2), "wren")],
    ),
    "quotes.txt": (
        f"{RAVEN}\tSpecies\tNotes\n"
        + "".join(
            f"{n}\tx\t1\t{n}\t9\t0\twren\t{note}\n"
            for n, note in enumerate(['"chip" call', '"', '"', '"open'])
        ),
        [("quotes.wav", (n, 9), "wren") for n in range(4)],
    ),
    "quoted.tsv": (
        'filename\tlabel\tnotes\na.wav\t"chip" call\t\nb.wav\towl\t"far,\nfaint"\n',
        [("a.wav", None, '"chip" call'), ("b.wav", None, "owl")],
    ),
    "measured.csv": (
        "start,end,label,score,notes\n1,2,dog,0.5,far\n3,4,dog,1,\n",
        [("measured.wav", (1, 2), "dog"), ("measured.wav", (3, 4), "dog")],
    ),
    "keys.jsonl": (
        '{"path": "a.wav", "start": 1, "end": 2, "class": "dog", "tags": []}\n',
        [("a.wav", (1, 2), "dog")],
    ),
    "grid.TextGrid": (TEXTGRID, [("grid.wav", (1, 2), "purée"), ("grid.wav", (2.5, 2.5), "click")]),
    "events.txt": (
        "quiet.wav\na.wav\t0\t1\tcar\n",
        [("a.wav", (0, 1), "car"), ("quiet.wav", None, None)],
    ),
    "scenes.txt": (
        "a.wav\tstreet\t0\t1\tcar\tm\ta01\nquiet.wav\tstreet\n",
        [("a.wav", (0, 1), "car"), ("quiet.wav", None, None)],
    ),
    "clips.csv": ("a b.wav,dog\n", [("a b.wav", None, "dog")]),
    "live.jsonl": (
        '{"filename": "a.wav", "onset": 1, "offset": null, "event_label": "dog"}\n'
        '{"filename": "a.wav", "onset": 1, "offset": 2, "event_label": "dog"}\n',
        [("a.wav", (1, 2), "dog")],
    ),
}


def facts(path):
    return [(span.name, span.times, span.label) for span in read_source(path).spans]


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.mark.parametrize("name", SAMPLES)
def test_worked_examples(tmp_path, name):
    text, expected = SAMPLES[name]
    assert facts(write(tmp_path, {name: text}) / name) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0\t1\tdog\n3\t2\tdog\n", "a.txt:2: the span is reversed"),
        ("a.txt", f"{RAVEN}\tBird\tWho\n1\tx\t1\t1\t2\t0\twren\tme\n", "could be Bird, Who"),
        (
            "a.txt",
            f"{RAVEN}\tBegin File\n1\tx\t1\t1\t2\t0\ta.wav\n2\tx\t1\t9\t10\t0\tb.wav\n",
            "no column 'File Offset",
        ),
        ("a.txt", f"{RAVEN}\n1\tx\t1\t1\t2\t0\n1\tx\t1\t3\t4\t0\n", "selection numbers repeat"),
        ("a.csv", "id,start,end,label\n7,0,1,x\n8,0,1,x\n", "recordings could be under 'id'"),
        ("a.csv", "clip,start,end,label\nb.wav,0,1,x\n", "recordings could be under 'clip'"),
        ("a.csv", "filename,tags,target\na.wav,x,1\n", "labels could be under 'tags', 'target'"),
        ("a.csv", 'file,label,notes\na.wav,x,"\nb.wav,y,"\n', "a.csv:2: a stray quote"),
        ("a.jsonl", '{"filename": "a.wav", "tag": "x"}', "labels could be under 'tag'"),
        ("a.txt", "a.wav\t0\t1\tcar\nTotal\t0\t1\n", "a.txt:2: 'Total' is no audio file"),
        ("a.TextGrid", "nonsense", "a.TextGrid: a damaged TextGrid"),
        ("a.jsonl", '{"filename": "a.wav"}\n{"filename', "a.jsonl:2: not JSON"),
        ("a.jsonl", '{"filename": "a.wav", "label": ["x"]}', "a.jsonl:1: 'label' must be"),
        ("a.jsonl", '{"label": "dog"}', "a.jsonl:1: the row has no filename"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(KcatError, match=message):
        read_source(write(tmp_path, {name: text}) / name)


def test_a_table_named_after_the_audio_beside_it_is_its_track(tmp_path):
    write(tmp_path, {"a.wav": "", "a.csv": "who,start,end,label\nAnn,0,1,x\nBo,0,1,y\n"})
    assert facts(tmp_path / "a.csv") == [("a.wav", (0, 1), "x"), ("a.wav", (0, 1), "y")]


def test_a_kaldi_recording_with_no_segment_is_named(tmp_path, warnings):
    read_source(write(tmp_path, {"wav.scp": "r1 a.wav\nr2 b.wav\n", "segments": "u r1 0 1\n"}))
    assert "no segment, and so no use, of b.wav" in "".join(warnings)


def test_a_textgrid_that_is_cut_short_is_named(tmp_path, warnings):
    read_source(write(tmp_path, {"a.TextGrid": TEXTGRID[: TEXTGRID.index("pur")]}) / "a.TextGrid")
    assert "cut short" in "".join(warnings)


@pytest.mark.parametrize(
    "meta",
    [
        {"meta.txt": "audio/b020_90_100.wav\tbeach\tb020\n", "README.txt": "TUT scenes\n"},
        {
            "meta.csv": "filename\tscene_label\tidentifier\tsource_label\n"
            "audio/b020_90_100.wav\tbeach\tb020\ta\n"
        },
    ],
)
def test_the_location_of_a_scene_is_its_group(tmp_path, meta):
    [span] = read_source(write(tmp_path, meta)).spans
    assert (span.name, span.label, span.group) == ("audio/b020_90_100.wav", "beach", "b020")


def test_a_kaldi_directory(tmp_path):
    write_audio(tmp_path / "wav" / "a.wav", [np.zeros(24_000, np.float32)], 8000)
    files = {
        "wav.scp": "r1 wav/a.wav\n",
        "segments": "u1 r1 0.5 1\nu2 r1 2 -1\n",
        "text": "u2 cat\nu1 dog bark\n",
        "utt2spk": "u1 home\nu2 home\n",
    }
    folder = write(tmp_path / "data" / "train", files)
    assert facts(folder) == [("wav/a.wav", (0.5, 1), "dog bark"), ("wav/a.wav", (2, 3), "cat")]
    assert {(s.path, s.group) for s in read_source(folder).spans} == {
        (tmp_path / "wav" / "a.wav", "home")
    }
    assert {folder / "text", tmp_path / "wav" / "a.wav"} <= set(files_of(folder))


def test_kaldi_recordings_without_segments_are_clips(tmp_path):
    write(tmp_path, {"wav.scp": "r1 a b.wav\n", "text": "r1 dog\n", "utt2spk": "r1 r1\n"})
    [span] = read_source(tmp_path).spans
    assert (span.name, span.times, span.label, span.group) == ("a b.wav", None, "dog", None)


def test_a_command_in_wav_scp_is_never_run(tmp_path):
    write(tmp_path, {"wav.scp": f"r1 touch {tmp_path}/ran |\n"})
    with pytest.raises(KcatError, match=r"wav.scp:1: .* is a command"):
        read_source(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("label-files/audacity_labels_de.txt", 2, ((43352.824046, 43525.837661), "music")),
        ("label-files/spinetail.txt", 18, ((0.101385, 0.36752), "SP")),
        ("label-files/Recording_1_Segment_01.Table.1.selections.txt", 1, (None, None)),
        (
            "label-files/Recording_1_Segment_02.Table.1.selections.txt",
            6,
            ((154.387792767, 154.911598217), "EATO"),
        ),
        ("label-files/mary.TextGrid", 22, ((0.3154201182247563, 0.38526757369599995), "m")),
        ("label-files/AVO-maea-basic.TextGrid", 19, ((0, 0.051451575248407266), "'o")),
        ("sed-eval/street_fold1_reference.txt", 142, ((0.138062, 5.332654), "car")),
        ("sed-eval/fold1_estimated.txt", 30, ((0, 30), "bus")),
        ("kitchen20", 800, (None, "microwave")),
    ],
)
def test_real_files(data, name, count, first):
    found = facts(data / name)
    assert (len(found), found[0][1:]) == (count, first)


def test_a_textgrid_that_praat_saved_as_utf16(data):
    assert "ð" in read_source(data / "label-files/the_north_wind_and_the_sun.utf16.TextGrid").labels


def test_kitchen20s_paths_and_columns(data):
    corpus = read_source(data / "kitchen20")
    assert all(span.path.is_file() and span.group for span in corpus.spans)
    assert ({span.fold for span in corpus.spans}, len(corpus.labels)) == (set("12345"), 20)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(
    name=st.sampled_from(sorted(SAMPLES)),
    at=st.integers(0, 220),
    cut=st.sampled_from([0, 1, 5, 1000]),
    noise=st.text('\t\n ,;"\\.:-e019{}é\0', max_size=3),
)
def test_a_damaged_file_gives_sound_spans_or_a_message(tmp_path_factory, name, at, cut, noise):
    text = SAMPLES[name][0]
    at %= len(text) + 1
    damaged = {name: text[:at] + noise + text[at + cut :]}
    with suppress(KcatError):
        for _, times, label in facts(write(tmp_path_factory.getbasetemp(), damaged) / name):
            assert times is None or 0 <= times[0] <= times[1]
            assert label is None or label == label.strip() != ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_textgrid_with_an_exponent_and_a_label_like_its_syntax(tmp_path, encoding):
    text = (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = -0 \nxmax = 3 \n'
        'tiers? <exists> \nsize = 1 \nitem []: \n item [1]:\n class = "IntervalTier" \n'
        ' name = "a" \n xmin = 0 \n xmax = 3 \n intervals: size = 2 ! 7 "no value"\n'
        ' intervals [1]:\n xmin = -0 \n xmax = 9.07e-05 \n text = "é!" \n'
        ' intervals [2]:\n xmin = 9.07e-05 \n xmax = 3 \n text = "item [2] ""x""" \n'
    )
    (path := tmp_path / "a.TextGrid").write_text(text, encoding)
    assert facts(path) == [("a.wav", (0, 9.07e-05), "é!"), ("a.wav", (9.07e-05, 3), 'item [2] "x"')]
    path.write_text(text.replace("xmin = -0", "xmin = -1"), encoding)
    with pytest.raises(KcatError, match=r"a\[1\]: '-1.0' is not a time"):
        read_source(path)
