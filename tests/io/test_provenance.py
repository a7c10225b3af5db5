"""`--reuse`, and keeping inputs safe."""

import shutil
from pathlib import Path

import pytest
import toy

EXTRACT = "extract-feats", "clips", "f.h5", "--rate", toy.RATE, "--reuse"


@pytest.fixture(autouse=True)
def clips(toy_tests, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(toy_tests, tmp_path / "clips")


def reused(result):
    return "up to date" in result.stderr


def test_the_same_run_is_reused_for_any_job_count(kcat):
    assert not reused(kcat(*EXTRACT))
    inode = Path("f.h5").stat().st_ino
    assert reused(kcat(*EXTRACT, "--jobs", 2))
    assert Path("f.h5").stat().st_ino == inode
    assert not reused(kcat(*EXTRACT[:-1]))


@pytest.mark.parametrize("option", [("--type", "logmel"), ("--bands", 21), ("--skip-bad",)])
def test_other_options_are_not_reused(kcat, option):
    kcat(*EXTRACT)
    assert not reused(kcat(*EXTRACT, *option))
    assert not reused(kcat(*EXTRACT))


CHANGES = {
    "other audio": lambda: toy.write(Path("clips/hum/hum100.wav"), toy.clip("hum", 3, 0.9)),
    "a new clip": lambda: shutil.copy("clips/hum/hum100.wav", "clips/hum/new.wav"),
    "a clip less": lambda: Path("clips/hum/hum100.wav").unlink(),
    "another class": lambda: Path("clips/hum").rename("clips/humming"),
    "a link moved": lambda: Path("clips/beep/z.wav").rename("clips/hiss/a.wav"),
    "an emptied output": lambda: Path("f.h5").write_text(""),
    "no output": lambda: Path("f.h5").unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_other_data_is_not_reused(kcat, toy_stream, change):
    Path("clips/beep/z.wav").symlink_to(toy_stream[0])
    kcat(*EXTRACT)
    CHANGES[change]()
    assert not reused(kcat(*EXTRACT))


def test_a_change_reaches_later_stages_and_through_tables(kcat):
    rows = [(f"clips/{label}/{label}100.wav", label) for label in toy.CLASSES]
    table = toy.write_table(Path("t.tsv"), "filename label", rows)
    stages = (EXTRACT[0], table, *EXTRACT[2:]), ("kmeans-init", "f.h5", "f.h5", "i.h5", "--reuse")
    assert [reused(kcat(*stage)) for stage in stages * 2] == [False, False, True, True]
    CHANGES["other audio"]()
    assert [reused(kcat(*stage)) for stage in stages] == [False, False]


def test_results_for_standard_output_are_always_given(kcat, toy_model):
    command = "decode", toy_model(), "clips", "--scores", "s.h5", "--reuse"
    assert kcat(*command).stdout == kcat(*command).stdout


@pytest.mark.parametrize(
    "command",
    [
        "extract-feats clips clips/hum/hum100.wav",
        "extract-feats t.tsv clips/hum/hum100.wav",
        "estimate-ica f.h5 clips/../f.h5",
        "estimate-grammar t.tsv t.tsv",
        "kmeans-init f.h5 f.h5 link.h5",
        "train-hmm f.h5 f.h5 m.h5 m.h5",
        "train-hmm f.h5 t.tsv m.h5 new.h5 --log t.tsv",
        "train t.tsv m.h5 --held-out t.tsv",
        "decode m.h5 t.tsv -o t.tsv",
        "decode m.h5 clips --scores m.h5",
        "decode m.h5 clips --continuous --grammar t.tsv -o t.tsv",
        "crossval t.tsv --system gmm-base --ref t.tsv",
        "info m.h5 -o m.h5",
    ],
)
def test_not_even_force_overwrites_an_input(kcat, toy_archive, toy_model, command):
    toy.write_table(Path("t.tsv"), "filename label", [("clips/hum/hum100.wav", "hum")])
    shutil.copy(toy_archive, "f.h5")
    shutil.copy(toy_model(), "m.h5")
    Path("link.h5").symlink_to("f.h5")
    assert "an input too" in kcat(*command.split(), "--force", fails=True).stderr
