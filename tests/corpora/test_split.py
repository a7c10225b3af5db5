from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kcat.core.corpus import Corpus, Span
from kcat.core.errors import KcatError
from kcat.corpora.split import assign_folds, hold_out, trainable


def corpus_of(rows):
    return Corpus(tuple(Span(str(n), Path(str(n)), label, group=group) for n, label, group in rows))


def test_every_class_is_shared_evenly():
    labels = "a" * 50 + "b" * 10 + "c" * 7
    corpus = corpus_of((n, label, None) for n, label in enumerate(labels))
    folds = assign_folds(corpus, 5, seed=0)
    counts = Counter((span.label, folds[span.name]) for span in corpus.spans)
    shares = {label: sorted(counts[label, fold] for fold in range(5)) for label in "abc"}
    assert shares == {"a": [10] * 5, "b": [2] * 5, "c": [1, 1, 1, 2, 2]}
    assert folds != assign_folds(corpus, 5, seed=1)
    held = hold_out(corpus, 0.3, seed=0)
    assert Counter(labels[int(name)] for name in held) == {"a": 15, "b": 3, "c": 2}


ROWS = st.tuples(st.integers(0, 30), st.sampled_from("abcd"), st.sampled_from([None, *"uvwxyz"]))


@settings(deadline=None)
@given(st.lists(ROWS), st.randoms())
def test_groups_stay_whole_in_any_order_and_every_class_is_trained(rows, random):
    rows = [*rows, *((name, "a", None) for name in "pqr")]
    corpus = corpus_of(rows)
    folds = assign_folds(corpus, 3, seed=1)
    tested = trainable(corpus, hold_out(corpus, 0.3, seed=1))
    assert set(folds.values()) == {0, 1, 2}
    for group in "uvwxyz":
        names = [span.name for span in corpus.spans if span.group == group]
        assert len({(folds[name], name in tested) for name in names}) <= 1
    assert {span.label for span in corpus.spans if span.name not in tested} == set(corpus.labels)
    assert assign_folds(corpus_of(random.sample(rows, len(rows))), 3, seed=1) == folds


def test_more_folds_than_groups_are_refused():
    with pytest.raises(KcatError, match="3 folds of 2"):
        assign_folds(corpus_of([(1, "a", "g"), (2, "b", "g"), (3, "a", "h")]), 3, seed=0)
