"""What training prints, from forecasts and held-out answers that are made up here."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from kcat.core.corpus import Span
from kcat.core.dictionary import Dictionary
from kcat.core.options import named_as_flags
from kcat.data.example import Example, FrameRange
from kcat.data.examples import Examples
from kcat.report.training import summary_of
from kcat.systems.base import StreamForecast, Trained
from kcat.workflows.training import conclude

GOOD = StreamForecast(0.9, 1.0, "music")


def clips(**sizes):
    labels = [label for label, size in sizes.items() for _ in range(size)]
    items = []
    for at, label in enumerate(labels):
        whole, span = FrameRange(at, 0, 100), Span(str(at), Path(), label)
        items.append(Example(whole, label, str(at), False, (whole,), (), span))
    return items


def summary(items, streams, taken_for={}):  # noqa: B006
    """`taken_for` has the answer for each example that is not right, or None if it is untested."""
    dictionary = Dictionary.identity(sorted({item.variant for item in items}))
    answers = (taken_for.get(at, item.variant) for at, item in enumerate(items))
    guesses = [replace(i.span, label=a) for i, a in zip(items, answers, strict=True) if a]
    trained = Trained(SimpleNamespace(dictionary=dictionary, audio_rates=()), guesses, streams)
    conclude(trained, None)
    with named_as_flags():
        return summary_of(Examples(None, tuple(items), dictionary, False), trained)


def advice(text):
    return [" ".join(line.split()) for line in text.partition("To do better")[2].split("\n- ")[1:]]


def test_streams_come_first_then_clips_then_advice():
    streams = {"kettle": GOOD, "tap": StreamForecast(0.42, 0.25, "wind")}
    assert summary(clips(kettle=12, tap=4), streams, {15: "kettle"}) == (
        """\
In a stream
class   examples  found  false alarms/h  nearest sound
kettle        12    90%               1          music
tap            4    42%            0.25           wind
Found: of held-out examples, each set in several quiet, simulated streams;
expect less in noise or another room. False alarms: to expect in busy, unknown
sound, of which the nearest kind is named. Classes that are taken for each
other raise more. If some sound sets a class off, record it as 'others' and
train again.

As clips
Cross-validated accuracy: 93.8% of 16 examples

Confused most
class  examples  right   taken for
tap           4    75%  kettle (1)

To do better
- Record more takes of what is often missed: tap.
- Or raise a class's --sensitivity, at the cost of more false alarms.
- More examples would help (under 10): tap.
"""
    )


def test_a_good_model_gets_no_advice():
    streams = {"a": GOOD, "b": GOOD._replace(found=0.798)}  # shown as 80%
    assert summary(clips(a=10, b=10), streams).endswith("100.0% of 20 examples\n")


def test_one_class_has_no_clip_accuracy_and_no_warning(caplog, capsys):
    alone, with_others = (summary(clips(a=10, others=n), {"a": GOOD}) for n in (0, 3))
    assert "accuracy" not in alone + with_others
    assert advice(alone) == ["To label clips, give --reject; else every clip gets the label."]
    assert not advice(with_others)
    assert not caplog.text + capsys.readouterr().err


def test_it_says_why_a_class_was_not_tested():
    untested = GOOD._replace(found=None)
    text = summary(clips(a=1, b=3), {"a": untested, "b": untested}, dict.fromkeys(range(4)))
    assert text.splitlines()[2].split() == ["a", "1", "n/a", "1", "music"]
    assert "accuracy" not in text
    assert advice(text) == [
        "Not tested, with only one example: a. Record more takes, each in its own file.",
        "Not tested, with examples of only one source: b. Record more takes, each in its own file.",
    ]


def test_a_lone_example_with_nearly_another_name_may_be_a_slip():
    sizes = {"Cutlry": 1, "cutlery": 10, "tap": 1}
    text = summary(clips(**sizes), dict.fromkeys(sizes, GOOD))
    slips = [line for line in advice(text) if "slip" in line]
    assert slips == ["If 'Cutlry' is a slip for 'cutlery', mend it and train again."]


def test_it_says_what_kind_of_sound_counts_as_a_class():
    text = summary(clips(anna=10, tap=10), {"anna": GOOD._replace(includes="speech"), "tap": GOOD})
    [line] = advice(text)
    assert line.startswith("Any sound of the kind 'speech' counts as anna,")


def test_events_that_overlap_are_left_out_of_the_clip_accuracy():
    items = clips(a=10, b=10)
    items[0] = items[0]._replace(timed=True, parts=(FrameRange(0, 0, 60),))
    items[19] = items[19]._replace(whole=items[1].whole)  # a clip with two labels
    text = summary(items, {"a": GOOD, "b": GOOD}, {0: "b", 1: "b", 2: "b"})
    assert text.startswith("In a stream")
    assert "accuracy: 94.1% of 17 examples that overlap no other" in text
    wrong = summary(items, {"a": GOOD, "b": GOOD}, dict.fromkeys(range(6), "b"))
    assert wrong.splitlines()[-1].split() == ["a", "8", "50%", "b", "(4)"]


def test_scenes_have_only_clips():
    text = summary(clips(bus=10, cafe=10, park=10), None, dict.fromkeys(range(10)))
    assert text.startswith("As clips\nCross-validated accuracy: 100.0% of 20 examples")
    assert advice(text) == ["Not cross-validated, as all examples are of one group: bus."]


def test_many_odd_names_stay_text_and_fit_a_terminal():
    names = [f"[red]\x1b sound {at}" for at in range(20)]
    streams = {
        k: StreamForecast(at / 40, 1200.0, "electrical shaver") for at, k in enumerate(names)
    }
    text = summary(clips(**dict.fromkeys(names, 2)), streams)
    assert max(map(len, text.splitlines())) < 80
    assert "\x1b" not in text
    assert text.splitlines()[3].split()[:6] == [r"[red]\x1b", "sound", "1", "2", "2%", "1200"]
    assert advice(text)[0].endswith("sound 7 and 12 more.")
