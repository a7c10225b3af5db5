"""Clips with several labels, and the scores that `decode` saves for clips."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import toy
from sklearn.metrics import average_precision_score

from kcat.core.corpus import Corpus, Span
from kcat.core.dictionary import Dictionary
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Chain
from kcat.io.archive import SCORES, Archive
from kcat.systems.base import ClipScores, Model
from kcat.systems.hmm.system import SYSTEM
from kcat.workflows.crossval import Protocol

ANSWERS = [[0.6, 0.9, 0.1], [0.2, 0.4, 0.3], [0.5, 0.1, 0.7]]


class Tagger(Model):
    """It takes a clip of n tenths of a second for the nth of `ANSWERS`."""

    def clip_scorer(self):
        frames = []

        def finish():
            confidences = np.array(ANSWERS[round(len(frames) / 10) - 1])
            return ClipScores(np.log(confidences / (1 - confidences)))

        return SimpleNamespace(push=frames.extend, finish=finish)

    def posteriors(self, scores):
        return np.zeros((len(scores), 3))

    scorer = staticmethod(Chain)
    loops = facts = None


@pytest.fixture(autouse=True)
def tagger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    front_end, classes = FrontEnd("base", rate=toy.RATE), Dictionary.identity("abc")
    model = Tagger("tagger", front_end, classes, False, tagging=True)
    monkeypatch.setattr("kcat.cli.inputs.model_from", lambda *_: model)
    for at in range(3):
        toy.write(
            tmp_path / f"{at}.wav", toy.sound("hum", (at + 1) / 10, np.random.default_rng(at))
        )
    rows = [
        (f"{at}.wav", label) for at, labels in enumerate(["ab", "ac", "c?"]) for label in labels
    ]
    toy.write_table(tmp_path / "ref.tsv", "filename label", rows)
    Path("m.h5").touch()
    return model


def test_each_label_from_one_half_gets_a_row_and_each_clip_at_least_one(kcat):
    def decoded(*options):
        rows = toy.rows(kcat("decode", "m.h5", "ref.tsv", *options).stdout)
        return [f"{r['filename'][0]} {r['label']} {float(r['confidence']):g}" for r in rows]

    assert decoded() == ["0 b 0.9", "0 a 0.6", "1 b 0.4", "2 c 0.7", "2 a 0.5"]
    assert decoded("--reject") == ["0 b 0.9", "0 a 0.6", "1 others 0.6", "2 c 0.7", "2 a 0.5"]
    assert "--scores" in kcat("decode", "m.h5", "ref.tsv", "--n-best", 2, fails=True).stderr


def test_map_comes_from_the_confidences_that_decode_ranks_by(kcat):
    kcat("decode", "m.h5", "ref.tsv", "-o", "hyp.tsv", "--scores", "s.h5")
    np.testing.assert_allclose(Archive(Path("s.h5"), SCORES).clips.confidences, ANSWERS)
    command = "score", "ref.tsv", "hyp.tsv", "--scores", "s.h5"
    expected = average_precision_score([[1, 1, 0], [1, 0, 1], [0, 0, 1]], ANSWERS)
    assert json.loads(kcat(*command, "--json").stdout)["MAP"] == pytest.approx(expected)
    assert ["MAP", "94.4%"] in map(str.split, kcat(*command).stdout.splitlines())

    toy.write_table(Path("dict.tsv"), "variant label", ["ax", "bx", "cc"])
    merged = json.loads(kcat(*command, "--dict", "dict.tsv", "--json").stdout)
    assert merged["classes"]["x"]["AP"] == pytest.approx(5 / 6)

    Path("hyp.tsv").write_text(Path("hyp.tsv").read_text().replace("0.400", "0.800"))
    assert "not of one decoding" in kcat(*command, fails=True).stderr


def test_a_span_is_decoded_once_however_many_labels_it_has(kcat, tagger):
    object.__setattr__(tagger, "tagging", False)
    rows = [(0, 0.1, "a"), (0, 0.1, "b"), (0, 0.3, "c"), (0.1, 0.3, "?"), ("", "", "?")]
    toy.write_table(Path("t.tsv"), "filename onset offset label", [("2.wav", *r) for r in rows])
    kcat("decode", "m.h5", "t.tsv", "-o", "hyp.tsv", "--scores", "s.h5")
    assert toy.labels(Path("hyp.tsv").read_text()) == ["b", "c", "b"]
    score = json.loads(kcat("score", "t.tsv", "hyp.tsv", "--scores", "s.h5", "--json").stdout)
    assert (score["clips"], score["MICRO_F1"], score["MAP"]) == pytest.approx((2, 0.8, 5 / 6))


def test_crossval_reports_f1_for_tags(kcat, tagger, monkeypatch):
    monkeypatch.setattr(SYSTEM, "train", lambda *_, **__: SimpleNamespace(model=tagger))
    Path("ref.tsv").write_text(Path("ref.tsv").read_text().replace("2.wav\t?\n", ""))
    options = "--system", "gmm-base", "--rate", toy.RATE, "--leave-one-out", "--min-recordings", 1
    assert "F1: 60.0% over labels" in kcat("crossval", "ref.tsv", *options).stderr


def test_a_tested_clip_keeps_its_rare_labels():
    spans = [Span(name, Path(name), label) for name, label in ["0a", "0b", "1a", "2c", "3?"]]
    tested = Protocol(min_recordings=2).tested(Corpus(tuple(spans)), Dictionary.identity("abc"))
    assert list(tested.spans) == spans[:3]
