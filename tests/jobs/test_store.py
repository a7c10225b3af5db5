import json
import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kcat.core.corpus import Corpus, Event, Span
from kcat.core.errors import KcatError
from kcat.jobs import store
from kcat.jobs.steps import Plan


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, -0.0, 0.1 + 0.2, float("nan"), -float("inf"), 2**80],
        ("", "é\0\n", "\udcff", Path("a/\udcff b"), [], (), ["array", 0]),
        {(1, "a"): {2: frozenset([3])}, None: Counter("aab"), "set": {4}},
        [np.float32(0.1), np.float64(0.1), np.int64(3), np.bool_(True), np.array(2.5)],
        [np.zeros((0, 3), np.float32), np.asfortranarray(np.eye(2, 3)), np.array(["a", "bc"])],
        Corpus((Span("a", Path("/a.wav"), "tap", 0.5, 1.0, extra=("x", 0.25)),), timed=True),
        [Event(0.0, 1.0, "tap"), Plan("what", 2, [[0], [1]])],
    ],
)
def test_values_come_back_as_from_a_local_job(tmp_path, value):
    store.save(tmp_path / "r.npz", value)
    assert facts(store.load(tmp_path / "r.npz")) == facts(pickle.loads(pickle.dumps(value)))


def facts(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.flags.f_contiguous, value.tobytes()
    return list(map(facts, value)) if type(value) is list else (type(value), repr(value))


@dataclass
class Foreign:
    pass


@pytest.mark.parametrize("value", [Foreign(), np.array([None]), len, KcatError()])
def test_only_plain_values_and_kcats_own_are_saved(tmp_path, value):
    with pytest.raises(TypeError, match="cannot return"):
        store.save(tmp_path / "r.npz", [value])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "tag", ["fractions:Fraction", "kcat.jobs.store:Path", "kcat.jobs.store:load", "kcat.none:X"]
)
def test_nothing_else_is_rebuilt(tmp_path, tag):
    np.savez(tmp_path / "r.npz", tree=np.frombuffer(json.dumps([tag]).encode(), np.uint8))
    with pytest.raises(KcatError, match="damaged result"):
        store.load(tmp_path / "r.npz")


@pytest.mark.parametrize("size", [0, 100])
def test_a_truncated_result_is_named(tmp_path, size):
    path = tmp_path / "r.npz"
    store.save(path, np.arange(100))
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(KcatError, match=r"r\.npz: a damaged result"):
        store.load(path)
