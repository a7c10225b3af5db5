"""Bringing the texture system's files of earlier formats up to date."""

import numpy as np

from kcat.core.corpus import OTHERS
from kcat.io.hdf5 import Tree, rename


def filters_from_1(filters: Tree) -> None:
    """Version 1 had one time scale on all the front end's bands, and knew one kind of encoder."""
    scale = {name: filters.pop(name) for name in ("step", "reduction") if name in filters}
    if len(banks := filters["for_events"]):
        filters["for_events"] = {"0": scale | {"bands": 64, "banks": banks}}
    if "encoder" in filters:
        filters["encoder"]["kind"] = "whisper"


def model_from_1(model: Tree) -> None:
    """Version 1 had one clip classifier for any bandwidth, one detector, and no verifier."""
    if detector := model.pop("events", None):
        classes = np.array(sorted(set(model["dictionary"]["labels"]) - {OTHERS}))
        model["detectors"] = {
            "0": detector | {"step": model["filters"]["step"], "classes": classes}
        }
    filters_from_1(model["filters"])
    head = model["clips"]
    rename(head, sharpness="inverse_temperature", familiar="min_score")
    head |= {"bandwidth": np.inf, "embedding": head["ridge"].pop("embedding")}
    head["ridge"] |= {"gamma": 0.7, "bias": 1.0}
    model |= {"window": head.pop("window"), "clips": {"0": head}}
