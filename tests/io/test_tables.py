import pytest

from kcat.core.corpus import Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.io.source import read_source
from kcat.io.tables import read_dictionary, write_dictionary, write_labels

CLEAN = "variant\tlabel\tmin_duration\ndoor slam\tdoor\t0.25\nhum\tothers\n"
EXPECTED = Dictionary(("door slam", "hum"), ("door", "others"), (0.25, 0.0))


def read(folder, text):
    (folder / "dict.csv").write_bytes(text.encode())
    return read_dictionary(folder / "dict.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffSounds;;\r\n;;\r\n" + CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("variant\tlabel\tmin_duration", "Variant \tLABEL\tMin duration (s)"),
        CLEAN.replace("others", " Others"),
        CLEAN + "hum\tothers\t0\n\t\t\n",
    ],
)
def test_a_dictionary_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "hum\tfridge\n", r"csv:4: the variant 'hum' is listed differently at .*csv:3"),
        (CLEAN + "Total\t\t0.25\n", "csv:4: the row has no label"),
        (CLEAN + "others\tdoor\n", "csv:4: 'others' is the background"),
        (CLEAN.replace("0.25", "-1"), "csv:2: '-1' is not a time"),
        (CLEAN.replace("min_duration", "min_duration (ms)"), "csv:1: .* in seconds"),
        ("slam\tdoor\n", "needs the columns 'variant' and 'label'"),
        ("variant\tlabel\n", "has no rows"),
    ],
)
def test_a_fault_in_a_dictionary_is_named(tmp_path, text, message):
    with pytest.raises(KcatError, match=message):
        read(tmp_path, text)


def test_a_dictionary_round_trips(tmp_path):
    write_dictionary(tmp_path / "dict.tsv", EXPECTED)
    assert read_dictionary(tmp_path / "dict.tsv") == EXPECTED


def test_a_label_table_leads_to_its_audio_through_a_linked_folder(tmp_path):
    (tmp_path / "deep" / "db").mkdir(parents=True)
    (tmp_path / "db").symlink_to("deep/db")
    span = Span("a.wav", tmp_path / "a.wav", '5" nail', 0.1, 0.1 + 0.2, "007", "2")
    write_labels(table := tmp_path / "db" / "train.tsv", Corpus((span,), timed=True))
    assert table.read_text().splitlines() == [
        "filename\tonset\toffset\tlabel\tgroup\tfold",
        '../../a.wav\t0.100\t0.300\t"5"" nail"\t007\t2',
    ]
    [back] = read_source(table).spans
    assert (back.path, back.label, back.group) == (span.path, span.label, "007")
