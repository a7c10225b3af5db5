import pytest

from kcat.core.errors import KcatError
from kcat.corpora.folder import rewriting


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


def test_a_failure_restores_the_earlier_run(tmp_path):
    (tmp_path / "1.tsv").write_text("old")
    with pytest.raises(KeyboardInterrupt), rewriting(tmp_path, r"(part/)?\d\.tsv"):
        (tmp_path / "part").mkdir()
        for name in ("1.tsv", "part/2.tsv"):
            (tmp_path / name).write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"1.tsv": "old"}


def test_files_with_no_note_are_the_users(tmp_path):
    (tmp_path / "1.tsv").write_text("mine")
    with (
        pytest.raises(KcatError, match="did not make it"),
        rewriting(tmp_path, r"\d\.tsv", note=("NOTE", "made")),
    ):
        pass
    assert contents(tmp_path) == {"1.tsv": "mine"}
