"""A label table gives the same spans however it was saved, or a message that names the cause."""

import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core import limits
from kcat.core.errors import KcatError
from kcat.io.source import read_source

CLEAN = (
    "filename\tonset\toffset\tlabel\tfold\n"
    "day 1/café.wav\t0.25\t62.5\tdoor slam\t1\n"
    "day 1/café.wav\t70\t3723.125\tpurée\t1\n"
    "quiet.wav\n"
)
SPANS = [
    ("day 1/café.wav", 0.25, 62.5, "door slam", "1"),
    ("day 1/café.wav", 70.0, 3723.125, "purée", "1"),
    ("quiet.wav", None, None, None, None),
]


@pytest.fixture
def read(tmp_path):
    def read(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_source(tmp_path / name)

    return read


def facts(corpus):
    return [(s.name, s.onset, s.offset, s.label, s.fold) for s in corpus.spans]


SAVED = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "commas and spaces": CLEAN.replace("\t", ", "),
    "semicolons and decimal commas": CLEAN.replace("\t", ";")
    .replace(".", ",")
    .replace(",wav", ".wav"),
    "separator line": "sep=;\n" + CLEAN.replace("\t", ";"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\t\t\t\t\n \n\n"),
    "title": "Labels of take.wav\t\t\t\t\nFile\texport.csv\n\n" + CLEAN,
    "headings": CLEAN.replace("filename\tonset\toffset", "File Name \tSTART (s)\tend_time"),
    "clock times": CLEAN.replace("62.5", "01:02.5").replace("3723.125", "1:02:03.125"),
    "full-width digits": CLEAN.replace("0.25", "\uff10\uff0e\uff12\uff15"),
    "backslashes": CLEAN.replace("/", "\\"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "odd spaces": CLEAN.replace("door slam", " door\xa0 slam "),
    "whole numbers with a point": CLEAN.replace("\t1\n", "\t1.0\n"),
    "trailing separator": CLEAN.replace("\n", "\t\n"),
    "repeated header": CLEAN + CLEAN.partition("\n")[0],
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_to_save_a_table_gives_the_same_spans(read, tmp_path, way):
    corpus = read(SAVED[way])
    assert facts(corpus) == SPANS
    assert corpus.spans[0].path == tmp_path / "day 1" / "café.wav"
    assert corpus.timed and not corpus.events


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("62.5", "0.1", r"csv:2: the span is reversed"),
        ("62.5", "", r"csv:2: the offset is missing"),
        ("62.5", "nan", r"csv:2: 'nan' is not a time"),
        ("62.5", "#REF!", r"csv:2: '#REF!' is not a time"),
        ("62.5", "1:75", r"csv:2: '1:75' is not a time"),
        ("0.25", "-1", r"csv:2: '-1' is not a time"),
        ("62.5", "1e9", r"csv:2: .* limit of 31,622,400"),
        ("3723.125", "3,723", r"csv:3: '3,723' has a comma"),
        ("onset\toffset", "onset (ms)\toffset (ms)", r"csv:1: 'onset \(ms\)' must be .* seconds"),
        ("offset", "until", r"csv:1: .* no column 'offset'"),
        ("fold", "Label", r"csv:1: two columns are called 'label'"),
        ("door slam", "door\tslam", r"csv:2: 6 cells under 5 headings"),
        ("door slam", '"door slam', r"csv:2: a stray quote"),
        ("door slam", '"door\nslam"', r"csv:2: .* line break"),
        ("door slam", "\x1b[31mdoor", r"csv:2: .* control character"),
        ("door slam", "x" * limits.LINE_LENGTH, r"csv:2: the line is longer than the limit"),
        ("quiet.wav", "Total\t70.25\t3785.625", r"csv:4: 'Total' is no audio file"),
        ("quiet.wav", "\t1\t2\tdog", r"csv:4: the row has no filename"),
        (CLEAN, "", "the file is empty"),
        (CLEAN, "who,what\nx,y\n", "no column is called 'filename'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(read, old, new, message):
    with pytest.raises(KcatError, match=message):
        read(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused(read, encoding):
    with pytest.raises(KcatError, match="save it as UTF-8"):
        read(CLEAN.encode(encoding))


def test_a_comma_that_could_separate_thousands_needs_another_time_to_settle_it(read):
    table = "filename;onset;offset;label\na.wav;1,250;2,500;dog\n"
    with pytest.raises(KcatError, match=r"csv:2: '1,250' .* decimals or thousands"):
        read(table)
    assert read(table + "b.wav;0,5;1;dog\n").spans[0].times == (1.25, 2.5)


def test_a_duration_can_stand_for_the_offset(read):
    assert read("filename,onset,duration,label\na.wav,0.1,0.2,dog\n").spans[0].times == (0.1, 0.3)
    assert not read("filename,duration,label\na.wav,5,dog\n").timed


def test_the_header_tells_events_from_clips(read):
    corpus = read("filename,scene_label,onset,offset,event_label\na.wav,home,0,1,dog\n")
    assert corpus.events and corpus.labels == ("dog",)
    assert read("filename\tonset\toffset\tevent_label\n").spans == ()


def test_two_spellings_of_one_path_are_one_recording(read):
    assert len(read("filename,label\na/b.wav,dog\n./a/../a/b.wav,cat\n").recordings) == 1


def test_a_name_finds_a_file_whose_accents_are_stored_apart(read, tmp_path):
    (audio := tmp_path / unicodedata.normalize("NFD", "café.wav")).touch()
    assert read("filename,label\ncafé.wav,dog\n").spans[0].path.samefile(audio)


def clips(*labels):
    return "filename,label\n" + "".join(f"{n}.wav,{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes", "warning"),
    [
        (["Dog", "dog"], ("dog",), "csv:2: 'Dog' is read as 'dog'"),
        (["Dog", "dog", "Dog"], ("Dog",), "csv:3: 'dog' is read as 'Dog'"),
        (["door slam", "doorslam"], ("door slam",), "'doorslam' is read as 'door slam'"),
        (["Others"], ("others",), "'Others' is read as 'others'"),
        (["a", "A"], ("A", "a"), "'A' and 'a' are two classes"),
        (["door_slam", "door slam"], ("door slam", "door_slam"), "are two classes"),
    ],
)
def test_labels_that_look_alike_never_pass_in_silence(read, warnings, labels, classes, warning):
    assert read(clips(*labels)).labels == classes
    assert warning in "".join(warnings)


def test_the_number_of_classes_is_limited(read):
    assert len(read(clips(*range(limits.CLASSES))).labels) == limits.CLASSES
    with pytest.raises(KcatError, match="more classes than the limit of 2,000"):
        read(clips(*range(limits.CLASSES + 1)))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    label=st.text("ab;,\"'é=", min_size=1).map("x{}".format),
    order=st.permutations(range(5)),
    delimiter=st.sampled_from("\t;,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_dialect_and_column_order(tmp_path_factory, label, order, delimiter, quoting, end):
    rows = ["filename", "onset", "offset", "label", "notes"], ["a, b.wav", 1.5, 2, label, label]
    writer = csv.writer(
        text := io.StringIO(), delimiter=delimiter, quoting=quoting, lineterminator=end
    )
    writer.writerows([row[at] for at in order] for row in rows)
    (path := tmp_path_factory.getbasetemp() / "dialect.csv").write_bytes(text.getvalue().encode())
    assert facts(read_source(path)) == [("a, b.wav", 1.5, 2.0, label, None)]


@pytest.mark.parametrize("cell", ["Dog;Speech", "\"['Dog', 'Speech']\"", '"Dog, Speech"'])
def test_a_list_of_labels_as_people_and_pandas_write_it(read, cell):
    corpus = read(f'filename,labels\na.wav,{cell}\nb.wav,"Speech,Dog"\n')
    assert [span.label for span in corpus.spans] == ["Dog", "Speech"] * 2


def test_a_second_column_of_labels_is_not_lost_in_silence(read, caplog):
    assert read("filename,label,label 2\na.wav,Dog,Speech\n").labels == ("Dog",)
    assert "'label 2' is ignored" in caplog.text
