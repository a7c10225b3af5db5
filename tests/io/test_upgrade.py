"""The outputs of kcat 0.1.0, which are today's without their receipts."""

import hashlib
from pathlib import Path

import pytest
import toy

MIX = "--seconds", 1, "--rate", toy.RATE


@pytest.fixture
def released(kcat, tmp_path, monkeypatch):
    """Runs a command and removes its receipts. A `stamped` output gets what `--reuse` left."""
    monkeypatch.chdir(tmp_path)

    def run(*command, stamped=None):
        kcat(*command)
        for receipt in list(Path().rglob("*.receipt")):
            receipt.unlink()
        if stamped:
            digest = hashlib.sha256()
            for file in filter(Path.is_file, sorted([Path(stamped), *Path(stamped).rglob("*")])):
                facts = (status := file.stat()).st_size, status.st_mtime_ns, status.st_ctime_ns
                digest.update(repr((file.absolute(), file.resolve(), facts)).encode())
            Path(f".{stamped}.stamp").write_text(f"{'0' * 64}\n{digest.hexdigest()}\n")

    return run


def test_labels_are_replaced_only_if_their_stamp_shows_them_unchanged(
    kcat, released, toy_model, toy_archive
):
    decode = "decode", toy_model(), toy_archive, "--reuse", "-o"
    for name in "stamped", "edited":
        released(*decode, name, stamped=name)
    released(*decode[:3], "-o", "bare")
    Path("edited").write_text(Path("edited").read_text().replace("\thum", "\tfan"))
    kcat(*decode, "stamped", "--n-best", 2)
    for name in "edited", "bare":
        assert "--force" in kcat(*decode, name, fails=True).stderr


def test_a_stamped_folder_loses_only_the_earlier_run(kcat, released, toy_clips):
    toy.write(Path("out/mine.wav"), toy.clip("hum", 0))
    released("mix", toy_clips, "out", *MIX, "--count", 2, stamped="out")
    kcat("mix", toy_clips, "out", *MIX, "--count", 1, "--seed", 1, "--reuse")
    assert sorted(path.name for path in Path("out").glob("*.wav")) == ["mine.wav", "mix1.wav"]


def test_a_stamp_does_not_give_a_folder_to_another_command(kcat, released, toy_clips):
    released("make-db", toy_clips, "db", stamped="db")
    assert "overwritten" in kcat("find-variants", toy_clips, "db", "--reuse", fails=True).stderr


def test_todays_stamp_vouches_for_nothing(kcat, released, toy_clips):
    Path("out/hum").mkdir(parents=True)
    Path("out/hum/hum0.wav.txt").write_text("1\t2\tmine\n")
    convert = "convert", toy_clips, "-o", "out", "--reuse", "--format"
    kcat(*convert, "raven")
    assert "overwritten" in kcat(*convert, "audacity", fails=True).stderr


def test_a_folder_with_no_stamp_is_taken_over_by_the_same_run(kcat, released, toy_clips):
    released("make-db", toy_clips, "db")
    assert "--force" in kcat("make-db", toy_clips, "db", "--seed", 1, fails=True).stderr
    kcat("make-db", toy_clips, "db")
    kcat("make-db", toy_clips, "db", "--seed", 1)


@pytest.mark.parametrize("command", ["score", "score --json", "compare", "report"])
def test_a_report_is_replaced_only_if_its_stamp_shows_it_unchanged(
    kcat, released, toy_tests, command
):
    write = *command.split(), toy_tests, toy_tests, "-o"
    released(*write, "stamped", stamped="stamped")
    Path("annotated").write_text(text := Path("stamped").read_text("utf-8") + "A note\n", "utf-8")
    kcat(*write, "stamped", "--reuse")
    assert "--force" in kcat(*write, "annotated", fails=True).stderr
    assert Path("annotated").read_text("utf-8") == text
