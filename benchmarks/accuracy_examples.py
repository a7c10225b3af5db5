"""Accuracy of `texture` on Kitchen20 against the examples of each class. Usage: … DATA"""

import sys
from pathlib import Path

import numpy as np

from kcat.corpora.split import assign_folds
from kcat.recognize.clips import Classifier
from kcat.train.examples import Examples
from kcat.train.systems import Trainer

trainer = Trainer.of("texture")
with trainer.features(Path(sys.argv[1]) / "kitchen20", {}, beside=None, skip_bad=False) as feed:
    corpus, rng = feed.corpus, np.random.default_rng(0)
    folds = assign_folds(corpus, 5, seed=0)
    examples = Examples.gather(feed, None, scenes=False)
    print("| examples a class | accuracy |\n|---|---:|")
    for count in 1, 2, 5, 10, 30:
        hits = []
        for fold in range(5):
            chosen = []
            for items in examples.by_variant.values():
                rest = [item for item in items if folds[item.span.name] != fold]
                chosen += [rest[at] for at in rng.permutation(len(rest))[:count]]
            model, _ = trainer.train(examples.only(chosen), continuous=False)
            tested = corpus.with_spans(s for s in corpus.spans if folds[s.name] == fold)
            found = Classifier(model).decode(feed.only(tested))
            hits += [a.label == b.label for a, b in zip(found, tested.spans, strict=True)]
        print(f"| {count} | {np.mean(hits):.1%} |", flush=True)
