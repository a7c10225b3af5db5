import multiprocessing
from contextlib import nullcontext

import pytest

from kcat import jobs
from kcat.core import progress


@pytest.mark.parametrize("count", [1, 2])
def test_the_bar_moves_within_a_job_and_ends_at_its_total(monkeypatch, count):
    amounts, moved = [], multiprocessing.get_context("fork").Event()

    def advance(amount):
        amounts.append(amount)
        moved.set()

    def job(item):
        jobs.run(jobs.advance, [1, 1, 1], "nested")  # which counts towards nothing
        jobs.advance(0.25)
        return moved.wait(30)

    monkeypatch.setattr(progress, "_display", lambda what, total: nullcontext(advance))
    monkeypatch.setattr(jobs, "_count", count)
    assert jobs.run(job, range(2), "outer") == [True, True]
    assert amounts[0] < 1
    assert sum(amounts) == 2
