import logging
import os
import subprocess
import sys
import time
from contextlib import nullcontext

import cloudpickle
import numpy as np
import pytest
import toy

from kcat import jobs
from kcat.core import progress
from kcat.core.errors import KcatError
from kcat.core.options import named_as_flags, option
from kcat.io import audio

# A spawned job cannot import this module by the name that pytest gives it.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module", params=["in turn", "fork", "spawn"])
def method(request):
    """Spawned workers stay from one test to the next, as they do between a command's steps."""
    with pytest.MonkeyPatch.context() as patch, jobs.using(1 if request.param == "in turn" else 2):
        patch.setenv("KCAT_START_METHOD", request.param)
        yield request.param


@pytest.fixture
def parallel(method):
    if method == "in turn":
        pytest.skip("it needs processes")
    return method


def wait_for(path):
    deadline = time.monotonic() + 30
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_closure_gives_its_results_in_order(method):
    table = np.arange(300_000).reshape(3, -1)  # more than a pipe holds
    items = [2, 0, 1, 0, 2]
    np.testing.assert_array_equal(jobs.run(lambda at: table[at] * 2, items, ""), table[items] * 2)
    assert jobs.run(lambda item: item, [None, 0, None], "") == [None, 0, None]
    assert jobs.run(abs, [], "") == []


def test_only_spawned_workers_stay_and_none_starts_more(parallel):
    def pids(_):
        return {os.getpid(), *jobs.run(lambda _: os.getpid(), range(2), "inner")}

    first, second = (set().union(*jobs.run(pids, range(2), "")) for _ in range(2))
    assert len(first) == 2 and os.getpid() not in first
    assert (first == second) == (parallel == "spawn")


def test_the_bar_moves_within_a_job_and_ends_at_its_total(method, monkeypatch, tmp_path):
    amounts, moved = [], tmp_path / "moved"

    def advance(amount):
        amounts.append(amount)
        moved.touch()

    def job(item):
        jobs.run(jobs.advance, [1, 1, 1], "nested")  # which counts towards nothing
        jobs.advance(0.25)
        wait_for(moved)

    monkeypatch.setattr(progress, "_display", lambda what, total: nullcontext(advance))
    jobs.run(job, range(2), "outer")
    assert amounts[0] == 0.25 and sum(amounts) == 2


def test_messages_reach_the_callers_handlers_and_a_fault_does_once(method, monkeypatch, tmp_path):
    path, heard = toy.write(tmp_path / "cut.wav", toy.clip("hum", 0)), []
    path.write_bytes(path.read_bytes()[:-500])
    handler = logging.Handler()
    handler.emit = lambda record: heard.append(record.getMessage())
    monkeypatch.setattr(logging.getLogger("kcat"), "handlers", [handler])

    def job(item):
        logging.getLogger("kcat.test").warning("100%% of %s", option("skip_bad"))
        logging.getLogger("kcat.test").debug("too quiet")
        audio.probe(path)

    with named_as_flags():
        jobs.run(job, range(2), "")
    fault, *others = sorted(heard)
    assert fault.startswith(str(path)) and others == ["100% of --skip-bad"] * 2


def test_the_earliest_items_error_is_raised_and_the_rest_is_dropped(method):
    def job(item):
        time.sleep([0.1, 0, 60][item])
        raise KcatError(f"no {item}")

    with pytest.raises(KcatError, match=r"^no 0$"):
        jobs.run(job, range(3), "")


def test_a_job_that_dies_is_reported(parallel):
    with pytest.raises(KcatError, match="a job was killed"):
        jobs.run(lambda item: time.sleep(60) if item else os._exit(9), range(2), "")


def test_a_script_needs_no_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from dataclasses import dataclass\n"
        "from kcat import jobs\n"
        "@dataclass\n"
        "class Box: value: int\n"
        "print('once')\n"
        "jobs.use(2)\n"
        "assert jobs.run(lambda box: Box(-box.value), [Box(1), Box(2)], '') == [Box(-1), Box(-2)]"
    )
    for method in "fork", "spawn":
        env = os.environ | {"KCAT_START_METHOD": method}
        done = subprocess.run([sys.executable, script], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")


def test_ahead_gives_all_items_in_order_from_another_process(parallel):
    def produce():
        for number in range(50):
            yield number, os.getpid()

    numbers, pids = zip(*jobs.ahead(produce), strict=True)
    assert numbers == tuple(range(50)) and len(set(pids) - {os.getpid()}) == 1


def test_ahead_passes_on_progress_messages_and_errors(parallel, caplog):
    def produce():
        jobs.advance(0.5)
        logging.getLogger("kcat.audio").warning("it is cut off")
        yield 1
        raise KcatError("it is damaged")

    shares = []
    with jobs.reporting(shares.append), pytest.raises(KcatError, match="it is damaged"):
        list(jobs.ahead(produce))
    assert shares == [0.5] and caplog.messages == ["it is cut off"]


def test_ahead_stops_its_process_when_the_items_are_no_longer_wanted(parallel):
    items = jobs.ahead(lambda: iter(os.getpid, None))
    pid = next(items)
    items.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
