"""Writes the texture model of the current format, with every array cut down to keep it small.

Run it with `tests` on PYTHONPATH, and put the figures that it then gives in `test_hdf5.py`.
"""

from dataclasses import replace
from pathlib import Path

import effort
import pytest
import toy

import kcat
from kcat.io.hdf5 import FORMAT_VERSION
from kcat.learn import network
from kcat.systems.texture import background
from kcat.systems.texture.features import clip
from kcat.systems.texture.settings import CLIPS

RANK = 16

world = background.built_in()
space = min(world.spaces, key=lambda space: space.bandwidth)  # the toy sounds are at 8 kHz
embedding = replace(space.embedding, basis=space.embedding.basis[:, :RANK].copy())
space = replace(space, embedding=embedding, vectors=space.vectors[:, :RANK])
with pytest.MonkeyPatch.context() as patch, effort.reduced(150, 900, negatives=400, positives=60):
    patch.setattr(background, "built_in", lambda: replace(world, spaces=(space,)))
    patch.setattr(network, "_LOCAL", 12)
    patch.setattr(network, "_HIDDEN", 32)
    patch.setattr(clip, "FILTERS", 4)
    patch.setitem(vars(CLIPS), "rank", 6)
    clips = [(toy.clip(label, seed), toy.RATE, label) for label in toy.CLASSES for seed in range(4)]
    model = kcat.train(clips, jobs=1)
model.save(Path(__file__).with_name(f"texture-{FORMAT_VERSION}.h5"), force=True)
