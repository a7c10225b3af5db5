"""What holds for every system: its name, whether it makes scenes, and its groups."""

from dataclasses import dataclass, replace

import pytest
import toy

import kcat as api
from kcat.data.examples import Examples
from kcat.features import catalogue
from kcat.systems.registry import load_model, save_model, system_named

EVENTS = [(1.0, 1.6, "beep"), (3.0, 3.6, "hum")]


@pytest.mark.parametrize("name", ["gmm-ica3-norm-logmel", "erg2-lda3", "knn-ica3-shape"])
def test_a_model_is_stored_under_the_name_that_trains_it(toy_model, name):
    assert load_model(toy_model(name)).system == system_named(name).name == name


def test_a_subclass_is_not_stored_as_its_base(toy_model, tmp_path):
    model = load_model(toy_model("erg2-lda3"))

    @dataclass(frozen=True, eq=False)
    class Special(type(model.transform)):
        pass

    with pytest.raises(api.KcatError, match="a Special: it would load as a Transform"):
        save_model(tmp_path / "m.h5", replace(model, transform=Special(**vars(model.transform))))
    assert not list(tmp_path.iterdir())


def test_timed_events_with_gaps_are_never_scenes(kcat, tmp_path):
    audio, model = toy.write(tmp_path / "a.wav", toy.recording(EVENTS, 5, 0)), tmp_path / "m.h5"
    rows = [("a.wav", *event) for event in EVENTS]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset label", rows)
    assert "scene" not in kcat("train", table, model, "--system", "gmm-mfcc", *toy.SMALL).stderr
    assert "recognises: events" in kcat("info", model).stdout
    toy.assert_near(toy.events(kcat("decode", model, audio, "--continuous").stdout), EVENTS, 0.06)


def test_clips_with_scene_features_say_that_they_make_scenes(kcat, toy_clips, tmp_path):
    command = "train", toy_clips, (model := tmp_path / "m.h5"), "--system", "gmm-mfcc", *toy.SMALL
    assert "a scene model" in (said := kcat(*command).stderr) and "--no-scenes" in said
    assert "recognises: scenes" in kcat("info", model).stdout
    assert "scene model" not in kcat(*command, "--no-scenes").stderr
    assert "recognises: events" in kcat("info", model).stdout


def test_the_order_of_features_does_not_matter(toy_model):
    first, second = (load_model(toy_model(f"gmm-{f}")) for f in ("mfcc+cepstra", "cepstra+mfcc"))
    assert not first.scenes and not second.scenes
    assert first.pause.sizes == second.pause.sizes  # both found the silence in the clips
    usual = [replace(catalogue.front_end(f), features="") for f in ("zcr+logmel", "logmel+zcr")]
    assert usual[0] == usual[1]


def test_groups_that_meet_in_a_recording_are_held_out_together(toy_clips, toy_archive, tmp_path):
    first, second, third = sorted(toy_clips.glob("beep/*"))[:3]
    rows = [(first, 0.1, 0.4, "a"), (first, 0.3, 0.6, "b"), (second, 0.1, 0.6, "b")]
    rows = [(*row, "beep") for row in [*rows, (third, 0.1, 0.6, "c")]]
    table = toy.write_table(tmp_path / "t.tsv", "filename onset offset group label", rows)
    items = Examples.load(toy_archive, table, None, scenes=False).items
    assert [item.group for item in items if item.span] == ["a", "a", "c"]
