import csv
import json
import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io.labels.times import write_time
from kcat.io.results import write_results
from kcat.io.source import read_source

FORMATS = ["tsv", "csv", "jsonl", "audacity", "raven", "textgrid"]
LABELS = ["=1+1", "'=2", "[red]", "a/b", "50%_x", '"hi", he; said', "猫 é", "-3", "file", "a\\n"]


def event(name="a.wav", label="dog", onset=1.0, offset=2.5, **more):
    return Span(name, Path("/absent") / name, label, onset, offset, **more)


def write(path, spans, format=None, **more):
    write_results(path, spans, timed=True, events=True, format=format, **more)


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.wav", "a.flac", "day 1/a.wav", "=é.WAV"]),
            st.sampled_from(LABELS),
            st.integers(0, 5) | st.integers(0, 10**13),
            st.integers(0, 5) | st.integers(0, 10**10),
        ),
        min_size=1,
    )
)
def test_every_format_round_trips(tmp_path_factory, format, rows):
    spans = [event(name, label, at / 1e9, (at + long) / 1e9) for name, label, at, long in rows]
    spans.append(event("quiet.wav", None, None, None))
    write(path := tmp_path_factory.mktemp(format) / "out", spans, format)
    corpus = read_source(path)
    assert corpus.timed and corpus.events
    assert Counter((s.name, s.label, s.times) for s in corpus.spans) == Counter(
        (s.name, s.label, s.times) for s in spans
    )


@settings(derandomize=True, database=None)
@given(st.integers(0, 10**7), st.floats(-1e-10, 1e-10))
def test_a_written_time_stays_in_its_millisecond(count, noise):
    time = abs(count / 2000 + noise)
    assert round(float(write_time(time)), 3) == round(time, 3)


def test_the_columns_of_clips_and_of_events(capsys):
    clip = event(onset=None, offset=None, confidence=0.98765, extra=("cat", 0.01))
    write_results(None, [clip], timed=False, events=False, extra=["second", "odds"])
    write(None, [event(offset=None), event(confidence=1.0), event("b.wav", None, None, None)])
    assert capsys.readouterr().out.splitlines() == [
        "filename\tlabel\tconfidence\tsecond\todds",
        "a.wav\tdog\t0.988\tcat\t0.010",
        "filename\tonset\toffset\tevent_label\tconfidence",
        "a.wav\t1.000\t2.500\tdog\t1.000",
        "b.wav\t\t\t\t",
    ]


def test_json_lines_announce_the_start_of_an_event(capsys):
    write(None, [event(offset=None), event(confidence=0.5)], "jsonl")
    common = {"filename": "a.wav", "onset": 1, "event_label": "dog"}
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        common | {"offset": None, "confidence": None},
        common | {"offset": 2.5, "confidence": 0.5},
    ]


@pytest.mark.parametrize("format", ["tsv", "jsonl"])
def test_a_row_is_out_before_the_next_is_made(tmp_path, format):
    os.mkfifo(pipe := tmp_path / "pipe")
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)

    def spans():
        yield event()
        assert b"dog" in os.read(reading, 1000)

    write(pipe, spans(), format)
    os.close(reading)


def test_a_spreadsheet_finds_no_formula(tmp_path):
    span = event("@a.wav", "=1+1", extra=("+x", -2.0))
    write(tmp_path / "out.CSV", [span], extra=["second", "score"])
    row = list(csv.reader((tmp_path / "out.CSV").read_text().splitlines()))[1]
    assert row == ["'@a.wav", "1.000", "2.500", "'=1+1", "", "'+x", "-2.000"]


def test_tracks_stay_inside_their_folder(tmp_path):
    write(tmp_path / "out", [event("../../a.wav", "../x"), event("/b/c.wav")], "audacity")
    files = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.txt"))
    assert files == ["out/a.wav.txt", "out/b/c.wav.txt"]


def test_what_cannot_be_written_leaves_nothing(tmp_path):
    for path, spans, format, message in [
        (None, [event(), event("b.wav")], "raven", "name a folder with -o"),
        (tmp_path / "out", [event(), event("../a.wav")], "raven", "would hold both"),
        (tmp_path / "out", [event(onset=None, offset=None)], "audacity", "length of a.wav"),
        (tmp_path / "out", [], "audacty", "did you mean 'audacity'"),
    ]:
        with pytest.raises(KcatError, match=message):
            write(path, spans, format)
    assert not list(tmp_path.iterdir())
