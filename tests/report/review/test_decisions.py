import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.report.review.decisions import Decisions, Verdict


@pytest.fixture
def table(tmp_path):
    return tmp_path / "labels" / "out.tsv"


@pytest.fixture
def heard(tmp_path):
    return lambda label, *times: Span("a", tmp_path / "a.wav", label, *times, confidence=0.5)


def test_the_table_has_a_row_for_each_decision(table, heard):
    decisions = Decisions(table)
    decisions.decide(heard("beep", 1, 2), "beep")
    decisions.decide(heard("hum", 1, 2), "others")
    decisions.decide(heard("hum", 3, 4), "hum")
    decisions.decide(heard("hum", 3, 4), " BEEP ", (3.25, 4))
    decisions.decide(heard("hiss"), "hiss")
    decisions.decide(heard("hiss", 5, 6), "hiss")
    decisions.forget([heard("hiss", 5, 6)])
    assert [line.split("\t")[:5] for line in table.read_text().splitlines()] == [
        ["filename", "onset", "offset", "event_label", "coverage"],
        ["../a.wav", "1.000", "2.000", "beep", "partial"],
        ["../a.wav", "1.000", "2.000", "others", "partial"],
        ["../a.wav", "3.250", "4.000", "beep", "partial"],
        ["../a.wav", "", "", "hiss", "partial"],
    ]


def test_a_detection_is_known_again_when_its_borders_have_shifted(table, heard):
    Decisions(table).decide(heard("hum", 3, 4), "beep", (0, 1))
    Decisions(table).decide(heard("hum"), "hiss", (1, 2))
    resumed = Decisions(table)
    assert resumed.verdict_on(heard("hum", 2.9, 4.1)) == Verdict("beep", (0, 1))
    assert resumed.verdict_on(heard("beep")) == Verdict("hiss", (1, 2))
    assert resumed.verdict_on(heard("hum", 3.5, 4.5)) is None
    assert resumed.verdict_on(heard("hiss", 3, 4)) is None


def test_what_the_owner_edits_meanwhile_is_kept(table, heard):
    decisions = Decisions(table)
    decisions.decide(heard("beep", 1, 2), "beep")
    table.write_text(
        "Checked on Monday\nnote;filename;onset;offset;event_label;coverage\n"
        "loud;../a.wav;1;2,5;hum;partial\n;b.wav;;;hiss;\n"
    )
    decisions.decide(heard("beep", 7, 8), "beep")
    assert decisions.verdict_on(heard("beep", 1, 2.4)) == Verdict("hum", (1, 2.5))
    decisions.decide(heard("beep", 1, 2.4), "others")
    title, rest = table.read_text().split("\n", 1)
    assert title == "Checked on Monday"
    assert [(r["filename"], r["offset"], r["event_label"], r["note"]) for r in toy.rows(rest)] == [
        ("../a.wav", "2.400", "others", "loud"),
        ("b.wav", "", "hiss", ""),
        ("../a.wav", "8.000", "beep", ""),
    ]


@pytest.mark.parametrize(
    "content",
    [
        b"filename\tonset\toffset\tevent_label\na.wav\t1\t2\thum\n",
        b"filename\tonset\toffset\tevent_label\tcoverage\na.wav\t1\t2\thum\tfull\n",
        b"filename\tonset\toffset\tevent_label\tcoverage\na.wav\tsoon\t2\thum\tpartial\n",
        b"\x89HDF\0",
    ],
)
def test_a_foreign_or_broken_file_is_left_alone(table, heard, content):
    decisions = Decisions(table)
    table.parent.mkdir()
    table.write_bytes(content)
    for attempt in (
        lambda: Decisions(table),
        lambda: decisions.decide(heard("beep", 1, 2), "beep"),
    ):
        with pytest.raises(KcatError, match=r"out\.tsv"):
            attempt()
    assert table.read_bytes() == content


@pytest.mark.parametrize("label", ["", " ", "a\nb", "x" * 201, "\ud800"])
def test_a_label_that_no_table_can_hold_is_refused(table, heard, label):
    with pytest.raises(KcatError):
        Decisions(table).decide(heard("beep", 1, 2), label)
    assert not table.exists()


def test_a_failed_write_changes_nothing(table, heard, monkeypatch):
    def full(descriptor):
        raise OSError(28, "")

    decisions = Decisions(table)
    decisions.decide(heard("beep", 1, 2), "beep")
    with monkeypatch.context() as patch, pytest.raises(KcatError, match="No space left"):
        patch.setattr(os, "fsync", full)
        decisions.decide(heard("beep", 3, 4), "beep")
    decisions.decide(heard("beep", 5, 6), "beep")
    assert [onset for onset, *_ in toy.events(table.read_text())] == [1, 5]


def test_two_reviews_at_once_lose_nothing(table, heard):
    def review(label):
        decisions = Decisions(table)
        for at in range(10):
            decisions.decide(heard(label, at, at + 1), label)

    with ThreadPoolExecutor() as pool:
        list(pool.map(review, ["beep", "hum"]))
    assert len(set(toy.events(table.read_text()))) == 20
