"""A folder holds one whole run, beside the user's files, whatever befalls a run."""

import multiprocessing
import shutil
import signal
from contextlib import contextmanager

import pytest
import toy

from kcat.core.errors import KcatError
from kcat.corpora.folder import rewriting

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
FORK = multiprocessing.get_context("fork")


def write(folder, text, *names, kind="mixtures", meanwhile=lambda: None):
    with rewriting(folder, kind) as staging:
        for name in names:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        meanwhile()


def texts(folder):
    return {name: data.decode() for name, data in toy.files(folder).items() if name != ".receipt"}


@contextmanager
def process(function):
    (child := FORK.Process(target=function)).start()
    try:
        yield child
    finally:
        child.join()


def test_a_failure_leaves_the_earlier_run(tmp_path):
    write(tmp_path, "old", "a.tsv")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ZeroDivisionError):
        write(tmp_path, "new", "a.tsv", "part/b.tsv", meanwhile=lambda: 1 / 0)
    assert (texts(tmp_path), sorted(tmp_path.rglob("*"))) == ({"a.tsv": "old"}, before)


def test_a_rerun_deletes_only_what_the_earlier_run_left_unchanged(tmp_path):
    write(tmp_path, "old", "1.wav", "2.wav", "part/3.wav")
    write(tmp_path, "another kind", "4.wav", kind="database")
    for name in "2.wav", "2024.wav":
        (tmp_path / name).write_text("mine")
    write(tmp_path, "new", "1.wav")
    kept = {"1.wav": "new", "2.wav": "mine", "2024.wav": "mine"}
    assert texts(tmp_path) == kept | {"4.wav": "another kind"}
    assert not (tmp_path / "part").exists()
    write(tmp_path, "again", "5.wav", kind="database")
    assert texts(tmp_path) == kept | {"5.wav": "again"}


def test_a_file_that_appears_during_the_run_is_kept(tmp_path):
    mine = tmp_path / "b.tsv"
    with pytest.raises(KcatError, match=r"b\.tsv: it would be overwritten"):
        write(tmp_path, "new", "a.tsv", "b.tsv", meanwhile=lambda: mine.write_text("mine"))
    assert texts(tmp_path) == {"b.tsv": "mine"}


@pytest.mark.parametrize("moved", range(4))
def test_a_killed_run_leaves_no_blend_and_the_next_one_clears_up(tmp_path, moved):
    write(tmp_path, "old", "events.tsv", "mix1.wav", "mix2.wav", "mix3.wav")

    def die():
        signal.raise_signal(signal.SIGKILL)

    def run():
        moves = iter([shutil.move] * (moved - 1))
        shutil.move = lambda *paths: (next(moves, None) or die())(*paths)
        write(
            tmp_path, "cut", "events.tsv", "mix1.wav", "mix2.wav", meanwhile=int if moved else die
        )

    with process(run) as child:
        pass
    assert child.exitcode == -signal.SIGKILL
    shown = {name: text for name, text in texts(tmp_path).items() if name[0] != "."}
    assert list(shown.values()) == (["cut"] * (moved - 1) if moved else ["old"] * 4)
    assert ("events.tsv" in shown) == (not moved)
    write(tmp_path, "new", "events.tsv")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".receipt", "events.tsv"]


def test_a_second_run_is_refused_while_the_first_is_at_work(tmp_path):
    begun, tried = FORK.Event(), FORK.Event()
    with process(
        lambda: write(tmp_path, "first", "a", meanwhile=lambda: begun.set() or tried.wait(30))
    ):
        begun.wait(30)
        try:
            with pytest.raises(KcatError, match="another command is writing"):
                write(tmp_path, "second", "a", "b")
        finally:
            tried.set()
    assert texts(tmp_path) == {"a": "first"}
