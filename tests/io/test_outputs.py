"""An output replaces only an empty file, or kcat's unchanged output of the same kind."""

import os
import shutil
from pathlib import Path

import h5py
import pytest
import toy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.main import get_command
from typer.testing import CliRunner

import kcat as api
from kcat.cli import app

TABLE = b"filename\tonset\toffset\tevent_label\tconfidence\na.wav\t1.000\t2.000\thum\t0.667\n"
FILE_WRITERS = [
    "train {base} OUT --system knn-base",
    "train {clips} new.h5 --held-out OUT",
    "decode {model} {base} -o OUT",
    "decode {model} {base} --scores OUT",
    "decode {model} {clip} --format audacity -o OUT",
    "search {clip} {clip} -o OUT",
    "embed {model} {clip} -o OUT",
    "info {model} -o OUT",
    "score {clips} {hyp} -o OUT",
    "sigtest {clips} {hyp} {hyp} -o OUT",
    "compare {clips} {hyp} -o OUT",
    "crossval {base} --system knn-base -o OUT",
    "crossval {base} --system knn-base --ref OUT",
    "plot confusion {clips} {hyp} -o OUT",
    "plot timeline {clip} -o OUT",
    "plot sensitivity {model} {clips} -o OUT",
    "plot filters {model} -o OUT",
    "plot bars {clips} {hyp} -o OUT",
    "plot lengths {clips} {hyp} -o OUT",
    "report {clips} {hyp} -o OUT",
    "convert {clips} -o OUT",
    "segment {clip} -o OUT",
    "extract-feats {clip} OUT",
    "estimate-ica {base} OUT",
    "estimate-lda {base} OUT",
    "kmeans-init {base} {clips} OUT",
    "train-hmm {base} {clips} {model} OUT",
    "train-hmm {base} {clips} {model} new.h5 --log OUT",
    "learn-filters {base} OUT",
    "train-texture {base} {clips} {model} OUT",
    "train-texture {base} {clips} {model} new.h5 --held-out OUT",
    "estimate-grammar {clips} OUT",
]
FOLDER_WRITERS = {
    "make-db {clips} OUT": "train.tsv",
    "make-db {clips} OUT --folds 2": "fold1/train.tsv",
    "find-variants {clips} OUT": "dict.tsv",
    "mix {clips} OUT --count 1 --seconds 1 --rate 8000": "mix1.wav",
    "synth scenes OUT --classes 1 --recordings 1 --seconds 0.1": "labels.tsv",
    "convert {clips} --format audacity -o OUT": "hum/hum1.wav.txt",
    "decode {model} {base} --format audacity -o OUT": "hum/hum1.wav.txt",
    "segment {clips} --format audacity -o OUT": "hum/hum1.wav.txt",
    "crossval {base} --system knn-base --test-seconds 1 --test-seconds 2 -o OUT": "knn-base@2.tsv",
}
"""Each with one of the files that it writes."""
BYSTANDERS = ["mix2024.wav", "fold7/test.tsv", "leaks.tsv", "audio/street-999.wav", "events.tsv"]


@pytest.fixture(scope="module")
def words(kcat, toy_clips, toy_archive, toy_model, tmp_path_factory):
    """Turns a line of the tables above into arguments."""
    hyp = tmp_path_factory.mktemp("hyp") / "hyp.tsv"
    kcat("decode", toy_model(), toy_archive, "-o", hyp)
    paths = {"clips": toy_clips, "clip": toy_clips / "hum/hum0.wav", "hyp": hyp}
    paths |= {"base": toy_archive, "model": toy_model()}
    return lambda line, out: [str(out) if w == "OUT" else w.format(**paths) for w in line.split()]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tables_above_name_every_command_that_writes():
    def writers(group):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            if hasattr(command, "list_commands"):
                yield from (f"{name} {kind}" for kind in writers(command))
            elif any(parameter.name == "force" for parameter in command.params):
                yield name

    lines = [line.split() for line in (*FILE_WRITERS, *FOLDER_WRITERS)]
    named = {" ".join(line[: 1 + (line[0] == "plot")]) for line in lines}
    assert named == set(writers(get_command(app)))


@pytest.mark.parametrize("line", [*FILE_WRITERS, *FOLDER_WRITERS])
@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=3,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.data())
def test_no_command_changes_a_file_of_the_users(words, toy_clips, tmp_path_factory, line, data):
    wav = (toy_clips / "hum/hum0.wav").read_bytes()
    contents = st.sampled_from([TABLE, b"1\t2\thum\n", wav]) | st.binary(min_size=1)
    names = st.sampled_from(["labels.tsv", "b.txt", "model.h5", "labels.xlsx", "a.wav", "a.png"])
    if line.startswith("train {base} OUT"):  # it refuses a table's name sooner, for that alone
        names = names.filter(lambda name: name != "labels.tsv")
    target = FOLDER_WRITERS.get(line) or data.draw(names)
    in_the_way = line in FILE_WRITERS or data.draw(st.booleans())
    mine = data.draw(st.dictionaries(st.sampled_from(BYSTANDERS), contents, min_size=2))
    mine |= {target: data.draw(contents)} if in_the_way else {}
    folder = tmp_path_factory.mktemp("user")
    for name, content in mine.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)

    arguments = words(line, folder if line in FOLDER_WRITERS else folder / target)
    refused = in_the_way or (line.startswith("mix") and "events.tsv" in mine)
    for _ in range(1 if refused else 2):  # a rerun is what deletes
        result = CliRunner(env={"KCAT_JOBS": "1"}).invoke(app, arguments, catch_exceptions=False)
        assert (result.exit_code, "would be overwritten" in result.stderr) == (refused, refused)
    after = toy.files(folder)
    assert after == mine if refused else mine.items() < after.items()


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("decode {model} {base} -o OUT", "out"),
        ("decode {model} {clip} --format audacity -o OUT", "out"),
        ("convert {clips} --format audacity -o OUT", "out/hum/hum1.wav.txt"),
        ("make-db {clips} OUT", "out/train.tsv"),
    ],
)
def test_an_output_is_replaced_until_someone_edits_it(kcat, words, line, written):
    Path("first").mkdir()
    kcat(*words(line, "first/out"))
    shutil.copytree("first", "copy")
    kcat(*(command := words(line, "copy/out")))
    original = (file := Path("copy", written)).read_text()
    file.write_text(edited := original.replace("hum", "fan"))
    said = kcat(*command, fails=True).stderr
    assert f"{file}: it would be overwritten, but it is no longer as kcat wrote it" in said
    assert file.read_text() == edited
    kcat(*command, "--force")
    assert file.read_text() == original
    file.write_text("")
    kcat(*command)
    assert toy.files(Path("copy")) == toy.files(Path("first"))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("train {base} OUT --system knn-base", "decode {model} {base} -o OUT", "'model', not 'res"),
        ("train {base} OUT --system knn-base", "extract-feats {clip} OUT", "'model', not 'feat"),
        ("extract-feats {clip} OUT", "decode {model} {base} --scores OUT", "'features', not 'sco"),
        ("convert {clips} -o OUT", "decode {model} {base} -o OUT", "'labels', not 'results'"),
        ("decode {model} {base} -o OUT", "report {clips} {hyp} -o OUT", "'results', not 'page'"),
        ("make-db {clips} OUT", "find-variants {clips} OUT", "'database', not 'variants'"),
    ],
)
def test_an_output_of_another_kind_is_kept(kcat, words, tmp_path, first, second, cause):
    kcat(*words(first, "out"))
    before = toy.files(tmp_path)
    assert cause in kcat(*words(second, "out"), fails=True).stderr
    assert toy.files(tmp_path) == before


def test_another_command_may_replace_an_output_of_its_kind(kcat, words, toy_model):
    kcat(*words("score {clips} {hyp} -o OUT", "out"))
    kcat(*words("compare {clips} {hyp} -o OUT", "out"))
    assert Path("out").read_text().startswith("system")
    kcat(*words("train {base} OUT --system knn-base", shutil.copy(toy_model(), "model.h5")))
    assert api.load("model.h5").model.system == "knn-base"


@pytest.mark.parametrize("letter", ["a", "猫"])
@pytest.mark.parametrize(
    "line",
    [
        "decode {model} {base} -o OUT",
        "decode {model} {clip} --format audacity -o OUT",
        "train {base} OUT --system knn-base",
        "make-db {clips} OUT",
    ],
)
def test_a_name_can_be_as_long_as_the_file_system_allows(kcat, words, line, letter):
    stem = letter * ((os.pathconf(".", "PC_NAME_MAX") - 1) // len(letter.encode()))
    commands = [words(line, stem + end) for end in "12"]
    for command in commands:
        kcat(*command, "--reuse")
    for command in commands:  # each has a stamp and a receipt to itself
        assert "up to date" in kcat(*command, "--reuse").stderr
        kcat(*command)


def test_a_track_is_refused_before_decoding_starts(kcat, words, monkeypatch):
    monkeypatch.delattr("kcat.decode.clips.Classifier.decode")
    Path("hum").mkdir()
    Path("hum/hum1.wav.txt").write_text("1\t2\tmine\n")
    command = words("decode {model} {base} --format audacity -o OUT", ".")
    assert "hum1.wav.txt: it would be overwritten" in kcat(*command, fails=True).stderr


def test_a_file_that_appears_during_the_work_is_kept(kcat, words, monkeypatch):
    monkeypatch.setattr("kcat.report.info.describe", lambda _: str(Path("out").write_text("mine")))
    kcat(*words("info {model} -o OUT", "out"), fails=True)
    assert toy.files(Path()) == {"out": b"mine"}


@pytest.mark.parametrize("renamed", [False, True])
def test_the_receipt_fits_whenever_a_replacement_is_interrupted(kcat, words, monkeypatch, renamed):
    kcat(*words("info {model} -o OUT", "out"))
    replace = Path.replace

    def interrupted(partial, target):
        if renamed or target.name != "out":
            replace(partial, target)
        if target.name == "out":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        kcat(*words("info {base} -o OUT", "out"), fails=True)
    assert ("kind: features" in Path("out").read_text()) == renamed
    assert (
        "'report', not 'labels'" in kcat(*words("convert {clips} -o OUT", "out"), fails=True).stderr
    )


def test_python_follows_the_same_rule(toy_model, toy_clips):
    model, table = api.load(toy_model()), Path("labels.tsv")
    table.write_bytes(TABLE)
    with h5py.File("foreign.h5", "w") as file:
        file["data"] = [1]
    for name in table, "foreign.h5":
        with pytest.raises(api.KcatError, match="force=True"):
            model.save(name)
    with pytest.raises(api.KcatError, match="force=True"):
        api.train(toy_clips, held_out=table)
    with pytest.raises(api.KcatError, match="an input too"):
        api.train(toy_clips, held_out=toy_clips / "hum/hum0.wav", force=True)
    with pytest.raises(api.KcatError, match="held_out does not apply"):  # it passed the guard
        api.train(toy_clips, "gmm-base", held_out=table, force=True)
    assert table.read_bytes() == TABLE
    model.save(table, force=True)
    model.save(table)
    assert api.load(table).classes == toy.CLASSES
