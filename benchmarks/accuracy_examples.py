"""Accuracy of `texture` on Kitchen20 against the examples of each class. Usage: … DATA"""

import sys
from pathlib import Path

import numpy as np

from kcat.corpora.split import assign_folds
from kcat.decode.clips import Classifier
from kcat.workflows.training import Training

training = Training.of("texture")
with training.features(Path(sys.argv[1]) / "kitchen20", beside=None) as source:
    corpus, rng = source.corpus, np.random.default_rng(0)
    folds = assign_folds(corpus, 5, seed=0)
    examples = training.examples(source)
    print("| examples a class | accuracy |\n|---|---:|")
    for count in 1, 2, 5, 10, 30:
        hits = []
        for fold in range(5):
            chosen = []
            for items in examples.by_variant.values():
                rest = [item for item in items if folds[item.span.name] != fold]
                chosen += [rest[at] for at in rng.permutation(len(rest))[:count]]
            model = training.system.train(examples.only(chosen), continuous=False).model
            tested = corpus.with_spans(s for s in corpus.spans if folds[s.name] == fold)
            found = Classifier(model).decode(source.only(tested))
            hits += [a.label == b.label for a, b in zip(found, tested.spans, strict=True)]
        print(f"| {count} | {np.mean(hits):.1%} |", flush=True)
