"""Published data sets load as they were unpacked, and never train on their evaluation part."""

import json

import pytest

from kcat.core.errors import KcatError
from kcat.io.locate import audio_in
from kcat.io.source import files_of

WHOLE = "file times label group fold"
EVENTS = "filename\tonset\toffset\tevent_label\n"


@pytest.mark.parametrize("source", [".", "meta/esc50.csv"])
def test_esc50(lay, rows, source):
    table = "filename,fold,target,category,esc10,src_file,take\n"
    table += "1-100-A-0.wav,1,0,dog,True,100,A\n2-103-A-1.wav,2,1,rooster,True,103,A\n"
    lay({"meta/esc50.csv": table}, "audio/1-100-A-0.wav", "audio/2-103-A-1.wav")
    assert rows(source, WHOLE) == [
        ("audio/1-100-A-0.wav", None, "dog", "100", "1"),
        ("audio/2-103-A-1.wav", None, "rooster", "103", "2"),
    ]


@pytest.mark.parametrize(("meta", "audio"), [("metadata/", "audio/"), ("", "")])
def test_urbansound8k_has_whole_clips(lay, rows, warnings, meta, audio):
    table = "slice_file_name,fsID,start,end,salience,fold,classID,class\n"
    table += "100-3-0-0.wav,100,0.5,1.0,1,1,3,dog_bark\n101-8-0-0.wav,101,10.5,11.0,1,2,8,siren\n"
    files = f"{audio}fold1/100-3-0-0.wav", f"{audio}fold2/101-8-0-0.wav"
    lay({f"{meta}UrbanSound8K.csv": table}, *files)
    expected = [(files[0], None, "dog_bark", "100", "1"), (files[1], None, "siren", "101", "2")]
    assert rows(".", WHOLE) == rows(f"{meta}UrbanSound8K.csv", WHOLE) == expected
    assert not warnings


def test_fsd50k(lay, rows, warnings):
    info = {"101": {"uploader": "ann"}, "103": {"uploader": "bo"}}
    top = lay(
        {
            "FSD50K.ground_truth/dev.csv": "fname,labels,mids,split\n"
            '101,"Bark,Dog","/m/a,/m/b",train\n103,Knock,/m/d,val\n',
            "FSD50K.ground_truth/eval.csv": "fname,labels,mids\n7,Dog,/m/b\n",
            "FSD50K.metadata/dev_clips_info_FSD50K.json": json.dumps(info),
        },
        *("FSD50K.dev_audio/101.wav", "FSD50K.dev_audio/103.wav", "FSD50K.eval_audio/7.wav"),
    )
    assert rows(".", "name file label group fold") == [
        ("101.wav", "FSD50K.dev_audio/101.wav", "Bark", "ann", "train"),
        ("101.wav", "FSD50K.dev_audio/101.wav", "Dog", "ann", "train"),
        ("103.wav", "FSD50K.dev_audio/103.wav", "Knock", "bo", "val"),
    ]
    assert rows("FSD50K.ground_truth/eval.csv", "file") == [("FSD50K.eval_audio/7.wav",)]
    assert top / "FSD50K.dev_audio/103.wav" in files_of(top)
    assert not warnings


def test_desed(lay, rows, warnings):
    weak, gone, real, held = (f"Y{letter * 11}_30.000_40.000.wav" for letter in "abcd")
    lay(
        {
            "metadata/train/weak.tsv": f"filename\tevent_labels\n{weak}\tDog,Speech\n{gone}\tDog\n",
            "metadata/train/unlabel_in_domain.tsv": "filename\nx.wav\n",
            "metadata/train/audioset_strong.tsv": f"{EVENTS}{real}\t0\t1\tCat\n{held}\t0\t1\tCat\n",
            "metadata/train/synthetic21_train/soundscapes.tsv": f"{EVENTS}0.wav\t1\t2\tDog\n",
            "metadata/train/synthetic20/soundscapes.tsv": f"{EVENTS}0.wav\t0\t2\tCat\n",
            "metadata/validation/validation.tsv": f"{EVENTS}{held}\t0\t1\tCat\n",
        },
        *(f"audio/train/weak/{weak}", f"audio/train/weak_16k/{weak}"),
        *(f"audio/train/strong_label_real{k}/{n}" for k in ("", "_16k") for n in (real, held)),
        "audio/train/synthetic21_train/soundscapes/0.wav",
        f"audio/validation/validation/{held}",
    )
    assert rows(".", "name times label group") == [
        (f"audio/train/strong_label_real/{real}", (0, 1), "Cat", "c" * 11),
        ("audio/train/synthetic21_train/soundscapes/0.wav", (1, 2), "Dog", None),
        (f"audio/train/weak/{weak}", None, "Dog", "a" * 11),
        (f"audio/train/weak/{weak}", None, "Speech", "a" * 11),
    ]
    assert all(
        word in text for word, text in zip(["synthetic20", held, gone], warnings, strict=True)
    )
    tested = rows("metadata/validation/validation.tsv", "file")
    assert tested == [(f"audio/validation/validation/{held}",)]


def test_a_tau_set_trains_on_its_training_list(lay, rows, kcat):
    top = lay(
        {
            "meta.csv": "filename\tscene_label\tidentifier\tsource_label\n"
            "audio/a.wav\tbus\tlyon-1\ta\naudio/b.wav\tpark\tlyon-2\ta\n",
            "evaluation_setup/fold1_train.csv": "filename\tscene_label\naudio/a.wav\tbus\n",
            "evaluation_setup/fold1_evaluate.csv": "filename\tscene_label\naudio/b.wav\tpark\n",
        },
        *("audio/a.wav", "audio/b.wav"),
    )
    assert rows(".", WHOLE) == [("audio/a.wav", None, "bus", "lyon-1", None)]
    tested = rows("evaluation_setup/fold1_evaluate.csv", WHOLE)
    assert tested == [("audio/b.wav", None, "park", "lyon-2", None)]
    assert len(rows("meta.csv")) == 2
    assert "Left for evaluation" in kcat("info", top).stderr


def test_a_tut_set_has_its_folds(lay, rows):
    a, b = "audio/a.wav\tbus", "audio/b.wav\tpark"
    lists = {"1_train": a, "1_evaluate": b, "2_train": b, "2_evaluate": a}
    texts = {f"evaluation_setup/fold{name}.txt": row for name, row in lists.items()}
    lay(texts | {"meta.txt": f"{a}\tx\n{b}\ty\n"}, "audio/a.wav", "audio/b.wav")
    assert rows(".", "label group fold") == [("bus", "x", "2"), ("park", "y", "1")]


def test_the_few_shot_set(lay, rows):
    head = "Audiofilename,Starttime,Endtime,"
    lay(
        {
            "Training_Set/BV/r.csv": f"{head}AAA,BBB\nr.wav,0.2,0.6,POS,UNK\nr.wav,0.8,1,UNK,NEG\n"
            "r.wav,1,1.1,NEG,NEG\nr.wav,1.2,1.6,POS,POS\n",
            "Training_Set/HT/s.csv": f"{head}CCC\ns.csv,0,1,NEG\n",
            "Validation_Set/HB/v.csv": f"{head}Q\nv.wav,0,1,POS\nv.wav,1,2,POZ\n",
        },
        *("Training_Set/BV/r.wav", "Training_Set/HT/s.wav", "Validation_Set/HB/v.wav"),
    )
    assert rows(".") == [
        ("BV/r.wav", (0.2, 0.6), "AAA"),
        ("BV/r.wav", (0.8, 1), "?"),
        ("BV/r.wav", (1.2, 1.6), "AAA"),
        ("BV/r.wav", (1.2, 1.6), "BBB"),
        ("HT/s.wav", None, None),
    ]
    with pytest.raises(KcatError, match=r"v\.csv:3: 'POZ' under 'Q'"):
        rows("Validation_Set")


def test_audioset(lay, rows):
    a, b = "-aaaaaaaaaa", "Ybbbbbbbb_1"
    lay(
        {
            "segments.csv": "# Segments csv\n# num_ytids=2, num_segs=2\n"
            "# YTID, start_seconds, end_seconds, positive_labels\n"
            f'{a}, 30.000, 40.000, "/m/a,/m/b"\n{b}, 0.000, 10.000, "/m/a"\n',
            "strong.tsv": "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\n"
            f"{a}_30000\t0.000\t1.500\t/m/a\n{b}_0\t1.000\t2.000\t/m/c\n",
            "framed.tsv": "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\tpresent\n"
            f"{a}_30000\t0\t0.96\t/m/a\tPRESENT\n{a}_30000\t0\t0.96\t/m/b\tNOT_PRESENT\n",
            "class_labels_indices.csv": 'index,mid,display_name\n0,/m/a,"Speech"\n'
            '1,/m/b,"Chewing, mastication"\n',
        },
        *(f"audio/Y{a}_30.000_40.000.wav", f"audio/{b}.flac"),
    )
    assert rows("segments.csv", "name times label group") == [
        (f"{a}.wav", None, "Chewing, mastication", a),
        (f"{a}.wav", None, "Speech", a),
        (f"{b}.flac", None, "Speech", b),
    ]
    assert rows("strong.tsv", "file times label") == [
        (f"audio/Y{a}_30.000_40.000.wav", (0, 1.5), "Speech"),
        (f"audio/{b}.flac", (1, 2), "/m/c"),
    ]
    assert rows("framed.tsv", "times label") == [(None, "?"), ((0, 0.96), "Speech")]


@pytest.mark.parametrize(
    ("table", "name", "file"),
    [
        ("t.csv", "101", "101.flac"),
        ("t.csv", "a.b", "clips/dog/a.b.wav"),
        ("train.csv", "a.wav", "train/a.wav"),
        ("lists/t.csv", "audio/a.wav", "audio/a.wav"),
        ("meta/t.csv", "café.wav", "audio/café.wav"),
    ],
)
def test_audio_near_a_table(lay, rows, table, name, file):
    lay({table: f"filename,label\n{name},dog\n"}, file)
    assert rows(table, "file label") == [(file, "dog")]


def test_a_table_in_a_metadata_folder_labels_the_top_folder(lay, rows):
    lay({"metadata/train.csv": "filename,label\na.wav,dog\n"}, "audio/a.wav", "audio/b.wav")
    assert rows(".", "file label") == [("audio/a.wav", "dog")]
    lay({"metadata/test.csv": "filename,label\nb.wav,dog\n"})
    with pytest.raises(KcatError, match="several label tables"):
        rows(".")


def test_audio_that_could_be_in_two_places_is_not_guessed(lay, rows, warnings):
    table = "filename,label\n1.wav,dog\n2.wav,dog\n"
    top = lay({"t.csv": table, "dev.csv": table}, "dev_audio/1.wav", "test_audio/1.wav")
    assert rows("t.csv", "file") == [("1.wav",), ("2.wav",)]
    assert "could be in" in warnings[0]
    lay({}, "test_audio/2.wav")
    assert rows("dev.csv", "file") == [("dev_audio/1.wav",), ("dev_audio/2.wav",)]
    with audio_in(top), pytest.raises(KcatError, match="ambiguous"):
        rows("t.csv")


def test_the_audio_option(lay, kcat):
    top = lay(
        {"x/y/t.csv": "filename,label\na,dog\n/old/day/b.wav,cat\n", "x/y/a.txt": "0\t1\tdog\n"},
        *("disk/deep/a.flac", "disk/day/b.wav"),
    )
    kcat("convert", top / "x/y/t.csv", "--audio", top / "disk", "-o", top / "t.tsv")
    written = (top / "t.tsv").read_text().splitlines()
    assert written[1:] == ["disk/day/b.wav\tcat", "disk/deep/a.flac\tdog"]
    assert "seconds: 2.0" in kcat("info", top / "x/y/a.txt", "--audio", top / "disk").stdout
    assert "--audio" in kcat("make-db", top / "x/y/t.csv", top / "db", fails=True).stderr
    assert "no such folder" in kcat("info", top / "t.tsv", "--audio", top / "z", fails=True).stderr


@pytest.mark.parametrize(
    "table",
    [
        "fname,labels\n101,Dog\nTotal,\n",
        "Audiofilename,Starttime,Endtime,Q\nr.wav,0,1,POS\nTotal,0,1,\n",
        "segment_id,start_time_seconds,end_time_seconds,label\naaaaaaaaaaa_0,0,1,/m/a\nTotal,0,1,\n",
    ],
)
def test_totals_are_no_recording(lay, rows, table):
    lay({"t.csv": table})
    with pytest.raises(KcatError, match=r"t\.csv:3: .*totals"):
        rows("t.csv")


def test_another_project_is_not_searched(lay, rows):
    lay({"mine/t.csv": "filename,label\n1.wav,dog\n"}, "old_recordings/1.wav", "1.wav")
    assert rows("mine/t.csv", "file") == [("mine/1.wav",)]


def test_a_test_split_is_not_taken_in_silently(lay, rows, warnings):
    lay({"t.csv": "filename,label,split\na.wav,dog,train\nb.wav,dog,test\n"})
    assert rows("t.csv", "fold") == [("train",), ("test",)]
    assert "the split 'test' are used" in warnings[0]


def test_spans_that_end_a_little_late_are_cut_off(lay, kcat):
    late = "a.wav\t1.865\t2.115\tDog\nb.wav\t0.2\t0.6\tDog\nb.wav\t2.1\t2.3\tDog\n"
    top = lay({"t.tsv": EVENTS + late}, "a.wav", "b.wav")
    result = kcat("make-db", top / "t.tsv", top / "db")
    assert "t.tsv:2: the span ends 0.115 s after a.wav does" in result.stderr
    written = [
        (top / "db" / name).read_text().splitlines()[1:] for name in ("train.tsv", "test.tsv")
    ]
    assert sorted(written) == [["../a.wav\t1.865\t2.000\tDog"], ["../b.wav\t0.200\t0.600\tDog"]]
