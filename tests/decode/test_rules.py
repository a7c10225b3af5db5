"""Which events are announced, and when."""

import math

import numpy as np
import pytest
import soundfile
import toy

import kcat as api
from kcat.core.corpus import Event
from kcat.core.dictionary import Dictionary
from kcat.decode.rules import Announcer, Rules

CLASSES = Dictionary.identity(["bell", "tap", "others"])


def announced(events, step=0.5, **rules):
    """Each change with the time at which it comes, for a search that is sure of all at once."""
    announcer, changes, before = Announcer(Rules(**rules).over(CLASSES)), [], 0
    for now in [*np.arange(step, 400, step).tolist(), math.inf]:
        ended = [Event(*e) for e in events if before < e[1] <= now]
        sounding = [Event(on, now, label) for on, off, label in events if on < now < off]
        changes += [(now, *change[:4]) for change in announcer.update(ended, sounding, now)]
        before = now
    return changes


def test_with_no_rule_each_event_starts_and_ends_at_once():
    assert announced([(1, 2, "tap"), (2, 2.2, "tap")]) == [
        (1.5, "start", "tap", 1, None),
        (2, "end", "tap", 1, 2),
        (2.5, "start", "tap", 2, None),
        (2.5, "end", "tap", 2, 2.2),
    ]


def test_a_long_sound_is_announced_when_it_has_lasted_and_outlasts_short_pauses():
    events = [(0, 30, "tap"), (50, 100, "tap"), (104, 200, "tap"), (60, 61, "bell")]
    assert announced(events, min_duration={"Tap": 120}) == [
        (60.5, "start", "bell", 60, None),
        (61, "end", "bell", 60, 61),
        (170, "start", "tap", 50, None),
        (208.5, "end", "tap", 50, 200),
    ]
    assert announced(events, min_duration=120, max_pause=0) == []


def test_a_cooldown_hides_repeats_but_not_a_sound_that_outlasts_it():
    events = [(1, 2, "bell"), (5, 6, "bell"), (13, 14, "bell"), (20, 40, "bell")]
    changes = announced(events, cooldown=10)
    assert [(now, onset) for now, state, _, onset, _ in changes if state == "start"] == [
        (1.5, 1),
        (13.5, 13),
        (24, 20),
    ]


def test_the_ended_events_do_not_depend_on_the_size_of_the_blocks():
    borders = np.random.default_rng(0).exponential(2, 120).cumsum().reshape(-1, 2).tolist()
    events = [(*pair, "tap") for pair in borders]
    rules = {"min_duration": 4, "max_pause": 1, "cooldown": 6}
    small, large = ([c[1:] for c in announced(events, step, **rules)] for step in (0.1, 300))
    assert small == large and 8 < len(small) < 60


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"only": ["tapp"]}, "did you mean 'tap'"),
        ({"only": ["others"]}, "unknown class"),
        ({"cooldown": {"door": 1}}, "unknown class 'door'"),
        ({"min_duration": -1}, "min_duration is -1"),
        ({"max_pause": math.nan}, "max_pause is nan"),
    ],
)
def test_a_bad_rule_is_refused(rules, message):
    with pytest.raises(api.KcatError, match=message):
        Rules(**rules).over(CLASSES)


def test_a_program_gets_starts_and_ends_of_the_classes_that_it_asks_for(toy_model, toy_stream):
    samples, rate = soundfile.read(toy_stream[0])
    listener, changes = api.load(toy_model()).listen(rate, only="beep", min_duration=0.3), []
    for start in range(0, len(samples), 400):
        listener.push(samples[start : start + 400])
        changes += listener.changes
    [last] = listener.flush()
    changes += listener.changes
    assert [change[:2] for change in changes] == [("start", "beep"), ("end", "beep")] * 2
    assert changes[-1][2:4] == (last.onset, last.offset)
    assert all(change.confidence > 0.8 for change in changes)


def test_a_pause_lasts_while_what_follows_it_is_in_doubt():
    announcer = Announcer(Rules(max_pause=5).over(CLASSES))
    assert len(announcer.update([Event(0, 10, "tap")], [], 10)) == 1
    assert announcer.update([], [], 30, {"tap": 14}) == []
    assert announcer.update([Event(14, 40, "tap")], [], 50) == [("end", "tap", 0, 40, 1)]


def test_lost_audio_ends_an_event_and_time_goes_on(toy_model, toy_stream):
    samples, rate = soundfile.read(toy_stream[0])
    listener = api.load(toy_model()).listen(rate, only="beep")
    events = listener.push(samples[:rate]) + listener.interrupt()
    events += listener.push(samples[2 * rate :]) + listener.flush()
    found = [(event.onset, event.offset, event.label) for event in events]
    toy.assert_near(found, [(0.5, 1, "beep"), (3, 4, "beep")], within=0.06)
