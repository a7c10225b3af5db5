"""When a listener does its work, and on which cores a long recording is decoded."""

import numpy as np
import pytest
import toy

import kcat as api
from kcat import jobs
from kcat.decode.events import Search
from kcat.systems.base import Due

EVENTS = [(1.0, 1.7, "beep"), (3.0, 3.9, "hum"), (3.4, 4.2, "hiss"), (5.5, 6.1, "beep")]


@pytest.fixture(scope="module")
def model(texture_model):
    return api.load(texture_model)


def changes(model, samples, **options):
    """Each start and end, with the time at which it was given, in blocks of 50 ms."""
    listener, given = model.listen(toy.RATE, **options), {}
    for block in np.split(samples, 20 * len(samples) // toy.RATE):
        listener.push(block)
        given |= {(c.state, c.label, c.onset, c.offset): listener.time for c in listener.changes}
    return given


def delays(model, samples, monkeypatch, **options):
    """By how much each start and end is later than if every step were heard at once."""
    waiting = changes(model, samples, **options)
    with monkeypatch.context() as patch:
        patch.setattr(Search, "due", lambda search, sounding: Due(0, 0))
        prompt = changes(model, samples, **options)
    assert waiting.keys() == prompt.keys() and prompt
    return [waiting[change] - prompt[change] for change in prompt]


def test_waiting_for_several_steps_announces_no_clear_sound_later(model, monkeypatch):
    def starts():
        given = changes(model, toy.recording(EVENTS, 7, seed=1))
        return [(time, onset) for (state, _, onset, _), time in given.items() if state == "start"]

    waiting = starts()
    monkeypatch.setattr(Search, "due", lambda search, sounding: Due(0, 0))
    assert waiting == starts() and waiting[0][0] - waiting[0][1] < 0.5


def test_sounds_that_stand_out_are_announced_within_a_step_of_the_earliest(model, monkeypatch):
    late = delays(model, toy.recording(EVENTS, 8, seed=1), monkeypatch)
    assert len(late) == 2 * len(EVENTS) and max(late) < 0.11


@pytest.mark.parametrize(("options", "most"), [({}, 0.66), ({"max_latency": 0.5}, 0.11)])
def test_a_sound_that_raises_no_alert_is_late_by_a_bounded_time(model, monkeypatch, options, most):
    monkeypatch.setattr("kcat.decode.gate._RISE", np.inf)
    assert max(delays(model, toy.recording(EVENTS, 8, seed=1), monkeypatch, **options)) < most


@pytest.mark.parametrize("rule", [{"min_duration": 2.2}, {"max_pause": 0.7}])
def test_a_listener_does_not_rest_while_a_rule_holds_something_back(model, monkeypatch, rule):
    events = [
        (1 + 9.1 * at + later, 4 + 9.1 * at + later, "hum") for at in range(3) for later in (0, 4.5)
    ]
    assert max(delays(model, toy.recording(events, 32, seed=1), monkeypatch, **rule)) < 0.26


def test_a_quiet_room_is_heard_in_few_blocks(model, monkeypatch):
    blocks, push = [], Search.push
    monkeypatch.setattr(Search, "push", lambda search, rows: blocks.append(0) or push(search, rows))
    assert not changes(model, toy.recording([], 30, seed=1))
    assert 30 < len(blocks) < 60


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("system", ["texture", "erg2-base"])
def test_one_long_recording_gives_the_same_files_on_two_cores(
    kcat, texture_model, toy_model, tmp_path, monkeypatch, system, method
):
    events = [(3 + 6.5 * at, 3.8 + 6.5 * at, toy.CLASSES[at % 3]) for at in range(90)]
    toy.write(audio := tmp_path / "long.wav", toy.recording(events, 582.3, seed=1))
    model, shared, ahead = texture_model if system == "texture" else toy_model(), [], jobs.ahead
    monkeypatch.setenv("KCAT_START_METHOD", method)
    monkeypatch.setattr(jobs, "ahead", lambda produce: shared.append(0) or ahead(produce))
    outputs = []
    for count in 1, 2:
        scores = tmp_path / f"{count}.h5"
        table = kcat("decode", model, audio, "--continuous", "--scores", scores, "--jobs", count)
        outputs.append((table.stdout, toy.contents(scores)["frames"].tobytes()))
    assert len(shared) == 1 and outputs[0] == outputs[1]
    assert toy.events(outputs[0][0])[-1][1] == pytest.approx(582.3, abs=0.1)
